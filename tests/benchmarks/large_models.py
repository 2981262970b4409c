"""Plans for the benchmark problems beside the paper and the truth; and for real and large models.

Each model's plan runs in a process of its own, whose CPU time and peak memory are shown.
python tests/benchmarks/large_models.py [NAME or MDP FILE ...] shows only those models.
"""

import resource
import subprocess
import sys
import time

import numpy as np
from measure import header, row
from scipy import sparse

import sabounds as sb

DISCOUNT, DELTA = 0.9, 0.01
EXAMPLES = {"q1_forest": 0.1, "q1_model_free": 0.1, "q2_lake": 0.05, "t1_ring": 0.1, "o1_retrace": 0.1}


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
    return sb.Ridge(features / features.std(axis=0), (targets - targets.mean()) / targets.std(), penalty=0.1)


MODELS = {
    "FrozenLake-4x4": lambda: q_learning(sb.MDP.from_gymnasium("FrozenLake-v1")),
    "FrozenLake-8x8": lambda: q_learning(sb.MDP.from_gymnasium("FrozenLake8x8-v1")),
    "CliffWalking": lambda: q_learning(sb.MDP.from_gymnasium("CliffWalking-v1")),
    "Taxi": lambda: q_learning(sb.MDP.from_gymnasium("Taxi-v4")),
    "diabetes": diabetes,
    "dense-64-pairs": lambda: q_learning(dense(16, 4)),
    "dense-256-pairs": lambda: q_learning(dense(64, 4)),
    "td-100-states": lambda: sb.TD(scattered(100, 1, 5), discount=DISCOUNT, sampling="uniform"),
    "dense-20000-pairs": lambda: q_learning(dense(5000, 4)),
    "sparse-100000-states": lambda: q_learning(scattered(100_000, 4, 5)),
}


def compare_examples():
    header("example", "accuracy", "the paper, log10", "ours", "ours, anytime", "simulated")
    for name, accuracy in EXAMPLES.items():
        problem, target = sb.load(f"example:{name}"), {"accuracy": accuracy, "delta": DELTA}
        plan, anytime = sb.plan(problem, **target), sb.plan(problem, **target, anytime=True)
        try:
            truth = float(sb.calibrate(problem, **target).samples) if problem.covers == "model" else ""
        except sb.UnreachableError:
            truth = "too long"
        paper = f"{plan.to_dict()['paper_log10_samples']:.1f}"
        row(name, accuracy, paper, float(plan.samples), float(anytime.samples), truth)


def measure(name):
    """The accuracy is about a twentieth of the initial error."""
    problem = MODELS[name]() if name in MODELS else q_learning(sb.load_mdp(name))
    accuracy = float(f"{float(problem.start_error) / 20:.1g}")
    plan = sb.plan(problem, accuracy=accuracy, delta=DELTA)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    row(
        name, accuracy, float(plan.samples), plan.to_dict()["method"], f"{time.process_time():.1f}", megabytes
    )


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(sys.argv[1])
    else:
        header("model", "accuracy", "steps", "method", "CPU seconds", "MB")
        for model in sys.argv[1:] or MODELS:
            subprocess.run([sys.executable, __file__, model], check=True)
        if not sys.argv[1:]:
            compare_examples()
