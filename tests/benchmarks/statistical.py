"""Whether `calibrate`'s answers survive fresh seeds, and how often `tail`'s intervals cover the exact law."""

import runpy
import time
from pathlib import Path

import numpy as np
from measure import header, row

import sabounds as sb

LAWS = runpy.run_path(str(Path(__file__).parents[1] / "verification" / "exact_laws.py"))
RATE, STEPS, RUNS = "4/(k+10)", 60, 100


def main():
    header("`calibrate`", "accuracy", "steps", "seconds", "`verify` on another seed")
    for name, accuracy in (("p3", 0.1), ("q1_forest", 0.1), ("q2_lake", 0.05)):
        problem, target, begin = (
            sb.load(f"example:{name}"),
            {"accuracy": accuracy, "delta": 0.01},
            time.time(),
        )
        found = sb.calibrate(problem, **target)
        spent = time.time() - begin
        check = sb.verify(problem, stepsize=found.stepsize, steps=found.samples, seed=2027, **target)
        row(
            f"`{name}`",
            accuracy,
            found.samples,
            spent,
            f"{check.verdict} ({check.failures} of {check.paths:,})",
        )
    header("exact chance", "dimension", "estimate / exact", f"95% intervals that cover, of {RUNS}")
    for chance, dimension in ((1e-9, 1), (1e-12, 1), (1e-12, 5)):
        problem = LAWS["gaussian_problem"](dimension)
        radius = LAWS["gaussian_radius"](chance, RATE, STEPS, dimension)
        found = [
            sb.tail(problem, RATE, steps=STEPS, accuracy=radius, seed=seed, threads=1) for seed in range(RUNS)
        ]
        ratios = np.array([each.probability for each in found]) / chance
        covered = sum(each.interval[0] <= chance <= each.interval[1] for each in found)
        row(chance, dimension, f"{ratios.min():.2f} to {ratios.max():.2f}", int(covered))


if __name__ == "__main__":
    main()
