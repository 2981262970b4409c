"""The slack of the moment bounds. Run `python -m tests.benchmarks.mean_square [PART ...]`."""

import math
import sys
import time

import numpy as np

import sabounds as sb
from tests.bounds.moment_cases import PROBLEMS, ROWS, generic_bounds, ratios_to_the_truth


def table():
    """Each bound over the true mean square. Case C is simulated, with a standard error of 4%."""
    print("case | rate | steps | truth | default | Theorem 1 | 2, c2 = c | 2, best | 3 | 4")
    for row in ROWS:
        problem, truth = PROBLEMS[row.case], row.truth
        if row.case == "C":
            truth = np.mean(sb.simulate(problem, row.stepsize, steps=row.steps, paths=512).errors ** 2)
        default = float(sb.bound(problem, steps=row.steps, moment=2, stepsize=row.stepsize).radius) ** 2
        bounds = generic_bounds(row)
        drift = max(
            abs(b / row.truth / ratio - 1) for b, ratio in zip(bounds, row.ratios, strict=True) if ratio
        )
        cells = [f"{bound / row.truth:.3g}" for bound in (default, *bounds)]
        print(
            row.case,
            row.stepsize,
            row.steps,
            f"{truth:.4g}",
            *cells,
            f"{drift:.1%} from the reference",
            sep=" | ",
        )


def random():
    for index, kind in enumerate(("independent", "plain", "slow", "near-periodic")):
        ratios = [ratio for seed in range(index, 400, 4) for ratio in ratios_to_the_truth(seed)]
        print(f"{kind}: {len(ratios)} bounds; the least is {min(ratios):.6f} times the exact mean square")


def trajectories():
    forest = sb.QLearning(sb.load("example:q1_forest").mdp, discount=0.9, sampling="trajectory")
    for name, problem in ("t1_ring", sb.load("example:td_trajectory")), ("q1_forest", forest):
        for promise in {"mean_square": True}, {"delta": 0.01}:
            found = sb.verify(problem, accuracy=0.1, paths=512, budget=300, **promise)
            print(
                name, promise, found.stepsize, found.steps, found.verdict, f"slack {float(found.slack):.3g}"
            )


def speed():
    """CPU seconds of a mean-square plan along a trajectory, constants included."""
    rng = np.random.default_rng(0)
    for states in (10, 100, 1000, 3000):
        moves = rng.dirichlet(np.full(states, 5 / math.sqrt(states)), size=(states, 2))
        mdp = sb.MDP.from_arrays(moves, rng.random((states, 2)), axes="sas")
        features = rng.normal(size=(states, 8)) / 3
        for problem in (
            sb.QLearning(mdp, discount=0.9, sampling="trajectory"),
            sb.TD(mdp, discount=0.9, policy="uniform", features=features, sampling="trajectory"),
        ):
            began = time.process_time()
            try:
                outcome = f"{sb.plan(problem, accuracy=0.1, mean_square=True).samples:.3g} steps"
            except sb.SaboundsError as error:
                outcome = str(error)
            print(f"{problem.kind}, {states} states: {time.process_time() - began:.2f} s; {outcome}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, random, trajectories, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
