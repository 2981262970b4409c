"""CPU time and peak memory of plans for real and large models, each in a process of its own.

python tests/benchmarks/large_models.py [NAME or MDP FILE ...]
"""

import resource
import subprocess
import sys
import time

import numpy as np
from scipy import sparse

import sabounds as sb

DISCOUNT, DELTA = 0.9, 0.01


def q_learning(mdp):
    return sb.QLearning(mdp, discount=DISCOUNT)


def dense(states, actions):
    random = np.random.default_rng(0)
    transitions = random.random((states, actions, states))
    transitions /= transitions.sum(axis=2, keepdims=True)
    return sb.MDP.from_arrays(transitions, random.random((states, actions)), axes="sas")


def scattered(states, actions, branches):
    random, pairs = np.random.default_rng(0), states * actions
    chances = random.dirichlet(np.ones(branches), pairs).ravel()
    places = np.repeat(np.arange(pairs), branches), random.integers(states, size=pairs * branches)
    transitions = sparse.csr_array((chances, places), shape=(pairs, states))
    return sb.MDP.from_arrays(transitions, random.random((states, actions)), axes="sas")


def diabetes():
    from sklearn.datasets import load_diabetes

    features, targets = load_diabetes(return_X_y=True)
    features = features / features.std(axis=0)
    return sb.Ridge(features, (targets - targets.mean()) / targets.std(), penalty=0.1)


PROBLEMS = {
    "FrozenLake-4x4": lambda: q_learning(sb.MDP.from_gymnasium("FrozenLake-v1")),
    "FrozenLake-8x8": lambda: q_learning(sb.MDP.from_gymnasium("FrozenLake8x8-v1")),
    "CliffWalking": lambda: q_learning(sb.MDP.from_gymnasium("CliffWalking-v1")),
    "Taxi": lambda: q_learning(sb.MDP.from_gymnasium("Taxi-v4")),
    "diabetes": diabetes,
    "dense-64-pairs": lambda: q_learning(dense(16, 4)),
    "dense-256-pairs": lambda: q_learning(dense(64, 4)),
    "td-200-states": lambda: sb.TD(scattered(200, 1, 5), discount=DISCOUNT, sampling="uniform"),
    "dense-20000-pairs": lambda: q_learning(dense(5000, 4)),
    "sparse-100000-states": lambda: q_learning(scattered(100_000, 4, 5)),
}


def measure(name):
    """The accuracy is a twentieth of the initial error."""
    problem = PROBLEMS[name]() if name in PROBLEMS else q_learning(sb.load_mdp(name))
    accuracy = f"{float(problem.start_error) / 20:.1g}"
    plan = sb.plan(problem, accuracy=accuracy, delta=DELTA)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{name[-24:]:24} accuracy {accuracy:6} {plan.samples:9.3g} steps  {plan.stepsize!s:26} "
        f"{plan.to_dict()['method']:18} {time.process_time():5.1f} s {megabytes:5.0f} MB"
    )


if __name__ == "__main__":
    names = sys.argv[1:] or list(PROBLEMS)
    if len(names) == 1:
        measure(names[0])
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
