"""The simulator against tuned NumPy and JAX: 4,096 paths of 5,000 steps, the envelope checked at each."""

import os
import time
from itertools import product

import numpy as np
import simulator_numpy
from measure import header, row, seconds, side_by_side
from scipy import stats
from simulator_workloads import workloads

import sabounds as sb

PATHS, STEPS, CHECKPOINTS = 4096, 5000, 50
# The generator, the paths that advance together, the unrolling, and the axis of the paths.
JAX_VARIANTS = {
    "scalar": list(product(["xoshiro", "rbg"], [512, 4096], [1], [0])),
    "gaussian": list(product(["xoshiro", "threefry2x32"], [512, 4096], [1], [-1])),
    "q_equal": list(product(["xoshiro"], [256, 1024, 4096], [1, 2], [0])),
    "td": list(product(["xoshiro"], [256, 1024], [1, 2], [0, -1])),
}
JAX_VARIANTS["q_general"] = JAX_VARIANTS["q_equal"]


def ours(workload, threads, steps=STEPS):
    radii, marks = workload.schedule(steps)[1], np.arange(1, CHECKPOINTS + 1) * (steps // CHECKPOINTS)
    options = {"steps": steps, "paths": PATHS, "envelope": radii, "checkpoints": marks, "threads": threads}

    def run():
        result = sb.simulate(workload.problem, workload.stepsize, **options)
        return result.errors, result.crossed

    run()
    return run


def fastest_jax(workload):
    import simulator_jax

    runners = [
        simulator_jax.runner(workload, PATHS, STEPS, CHECKPOINTS, each)
        for each in JAX_VARIANTS[workload.rule]
    ]
    return min(runners, key=lambda run: min(seconds(run, time.process_time) for _ in range(3)))


def main():
    cases = workloads()
    speedups = []
    for workload in cases:
        # About a second of work, beside which starting the threads does not count.
        steps = STEPS * round(1 / seconds(ours(workload, 1)))
        one, two = side_by_side([ours(workload, threads, steps) for threads in (1, 2)], 7)
        speedups.append(one / two)
    # JAX sizes its thread pool by the cores that it may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    header(
        "workload",
        "million path-steps/s",
        "over JAX",
        "over NumPy",
        "two threads over one",
        "same law (KS p)",
    )
    for workload, speedup in zip(cases, speedups, strict=True):
        runs = [
            ours(workload, 1),
            fastest_jax(workload),
            simulator_numpy.runner(workload, PATHS, STEPS, CHECKPOINTS),
        ]
        mine, *peers = side_by_side(runs, 9, clock=time.process_time)
        final = [run()[0][-1] for run in runs]
        agreement = min(stats.ks_2samp(final[0], other).pvalue for other in final[1:])
        row(
            workload.name,
            round(PATHS * STEPS / mine / 1e6),
            *(peer / mine for peer in peers),
            speedup,
            agreement,
        )


if __name__ == "__main__":
    main()
