"""What ten times the paths, the steps or the transitions cost, in CPU time and in peak memory."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from measure import header, row, side_by_side

import sabounds as sb


def peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def transition_list(folder, states):
    """Four actions, each with five random next states."""
    rng, pair = np.random.default_rng(states), np.repeat(np.arange(4 * states), 5)
    columns = (
        pair // 4,
        pair % 4,
        rng.integers(states, size=pair.size),
        np.full(pair.size, 0.2),
        rng.random(pair.size),
    )
    path, names = folder / f"{states}.csv", "state,action,next_state,probability,reward"
    np.savetxt(path, np.column_stack(columns), "%d,%d,%d,%g,%.4f", header=names, comments="")
    return path


def main(folder):
    lake, files = sb.load("example:q2_lake"), {size: transition_list(folder, 5000 * size) for size in (1, 10)}
    models = {size: sb.load_mdp(path) for size, path in files.items()}

    def simulate(steps, paths):
        return sb.simulate(lake, "190/(k+400)", steps=steps, paths=paths, envelope=2, threads=1)

    jobs = {
        "`simulate`, paths from 4,096": lambda size: simulate(5000, 4096 * size),
        "`simulate`, steps from 500,000": lambda size: simulate(500_000 * size, 128),
        "`load_mdp`, CSV transitions from 100,000": lambda size: sb.load_mdp(files[size]),
        "`plan`, transitions from 100,000": lambda size: sb.plan(
            sb.QLearning(models[size], discount=0.9), accuracy=0.1, delta=0.01
        ),
    }
    header("ten times the size", "seconds before", "time ratio", "memory ratio")
    for name, job in jobs.items():
        runs = [lambda job=job, size=size: job(size) for size in (1, 10)]
        runs[0]()
        # Ten small runs against one large, so that both meet as much of the machine's noise.
        tenfold = [lambda run=runs[0]: [run() for _ in range(10)], runs[1]]
        ten_small, large = side_by_side(tenfold, 3, time.process_time)
        small = ten_small / 10
        # Tracing slows the reading of a file a hundredfold.
        memory = peak_bytes(runs[1]) / peak_bytes(runs[0]) if "simulate" in name else ""
        row(name, small, large / small, memory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
