"""Wall time of each command as a whole process, and of `bound` in Python."""

import compileall
import subprocess
import sys
import time

import numpy as np
from measure import header, row, side_by_side

import sabounds as sb

TARGET = "--accuracy 0.1 --delta 0.01"
COMMANDS = [
    "--help",
    *(f"plan example:{name} {TARGET}" for name in ("p1", "p2", "p3", "p4", "p5", "sgd", "q1_model_free")),
    f"plan example:p5 {TARGET} --anytime",
    *(
        f"plan example:{name} {TARGET}"
        for name in ("q1_forest", "t1_ring", "o1_retrace", "ridge", "td_trajectory")
    ),
    "plan example:q2_lake --accuracy 0.05 --delta 0.01",
    "bound example:p4 --steps 1e9 --delta 0.01",
    f"verify example:p3 {TARGET}",
    f"calibrate example:p3 {TARGET}",
    "tail example:p3 --stepsize 3.2/(k+240) --steps 4000 --accuracy 0.25",
    "inspect example:q2_lake",
    "theorem 2.1 --latex",
    "audit",
]


def process(*arguments):
    return side_by_side(
        [lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)], 3
    )[0]


def random_class(rng):
    keys = {
        "norm": rng.choice(["l2", "linf", "l1", "l3"]),
        "dimension": int(10 ** rng.uniform(0, 3)),
        "contraction": round(1 - 10 ** rng.uniform(-2, -0.2), 3),
        "noise": round(10 ** rng.uniform(-1, 0.5), 2),
        "initial_error": round(10 ** rng.uniform(0, 1), 1),
    }
    return sb.Additive(**keys) if rng.random() < 0.5 else sb.Multiplicative(solution_norm=1, **keys)


def bound_times(problem, accuracy):
    """At the plan's stepsize, from a tenth of its steps to 1e18."""
    plan = sb.plan(problem, accuracy=accuracy, delta=0.01)
    for steps in np.geomspace(plan.samples / 10, 1e18, 6):
        begin = time.perf_counter()
        sb.bound(problem, steps=int(steps), delta=0.01, stepsize=plan.stepsize)
        yield 1000 * (time.perf_counter() - begin)


def main():
    compileall.compile_dir(sb.__path__[0], quiet=1)  # As pip does when it installs.
    header("whole process", "seconds")
    row("`import sabounds`", process("-c", "import sabounds"))
    for command in COMMANDS:
        row(
            f"`{command.removesuffix(TARGET).replace(TARGET + ' ', '').strip()}`",
            process("-m", "sabounds", *command.split()),
        )
    rng = np.random.default_rng(2027)
    groups = {
        "P1 to P5": [(sb.load(f"example:p{number}"), 0.1) for number in range(1, 6)],
        "20 random classes": [(random_class(rng), 0.1) for _ in range(20)],
        "`q2_lake`, 64 pairs": [(sb.load("example:q2_lake"), 0.05)],
    }
    header("`bound` in Python, up to 1e18 steps", "median ms", "slowest ms")
    for name, cases in groups.items():
        times = [each for case in cases for each in bound_times(*case)]
        row(name, float(np.median(times)), max(times))


if __name__ == "__main__":
    main()
