"""Timing and tables, shared by the benchmarks."""

import time


def seconds(function, clock=time.perf_counter):
    begin = clock()
    function()
    return clock() - begin


def side_by_side(functions, repeats=5, clock=time.perf_counter):
    """The least time of each function. They take turns, so that a busy spell slows them all."""
    rounds = [[seconds(function, clock) for function in functions] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    texts = (
        f"{cell:,}" if type(cell) is int else f"{cell:.3g}" if isinstance(cell, float) else cell
        for cell in cells
    )
    print("| " + " | ".join(texts) + " |", flush=True)
