"""The slack and the speed of the moment bounds."""

import math
import time

import numpy as np
from measure import header, row
from moment_cases import PROBLEMS, ROWS, gaussian_share, generic_bounds, ratios_to_the_truth

import sabounds as sb


def reference_table():
    """Each bound over the true mean square. Case C is simulated, with a standard error of 4%."""
    header("case", "rate", "steps", "truth", "default", "Theorem 1", "2, c2 = c", "2, best c2", "3", "4")
    for each in ROWS:
        problem, truth = PROBLEMS[each.case], each.truth
        if each.case == "C":
            truth = np.mean(sb.simulate(problem, each.stepsize, steps=each.steps, paths=512).errors ** 2)
        default = float(sb.bound(problem, steps=each.steps, moment=2, stepsize=each.stepsize).radius) ** 2
        row(
            each.case,
            each.stepsize,
            each.steps,
            truth,
            *(b / truth for b in (default, *generic_bounds(each))),
        )


def random_problems():
    header("samples", "bounds", "least ratio to the exact mean square")
    for index, kind in enumerate(("independent", "plain chain", "slow chain", "near-periodic chain")):
        ratios = [ratio for seed in range(index, 400, 4) for ratio in ratios_to_the_truth(seed)]
        row(kind, len(ratios), f"{min(ratios):.4f}")
    shares = [gaussian_share(seed) for seed in range(120)]
    header("Gaussian plans", "least true mean square over the target", "largest")
    row(len(shares), f"{min(shares):.5f}", f"{max(shares):.5f}")


def trajectories():
    header("problem", "promise", "rate", "steps", "verdict", "slack")
    forest = sb.QLearning(sb.load("example:q1_forest").mdp, discount=0.9, sampling="trajectory")
    for name, problem in ("t1_ring", sb.load("example:td_trajectory")), ("q1_forest", forest):
        for promise, keywords in ("mean square", {"mean_square": True}), ("delta 0.01", {"delta": 0.01}):
            found = sb.verify(problem, accuracy=0.1, paths=512, budget=600, **keywords)
            row(name, promise, str(found.stepsize), found.steps, found.verdict, float(found.slack))


def speed():
    """A mean-square plan along a trajectory of a dense MDP with two actions, constants included."""
    header("states", "algorithm", "CPU seconds")
    rng = np.random.default_rng(0)
    for states in (10, 100, 1000):
        moves = rng.dirichlet(np.full(states, 5 / math.sqrt(states)), size=(states, 2))
        mdp = sb.MDP.from_arrays(moves, rng.random((states, 2)), axes="sas")
        features = rng.normal(size=(states, 8)) / 3
        for problem in (
            sb.QLearning(mdp, discount=0.9, sampling="trajectory"),
            sb.TD(mdp, discount=0.9, policy="uniform", features=features, sampling="trajectory"),
        ):
            began = time.process_time()
            sb.plan(problem, accuracy=0.1, mean_square=True)
            row(states, problem.kind, time.process_time() - began)


if __name__ == "__main__":
    reference_table()
    random_problems()
    trajectories()
    speed()
