"""Samples against accuracy: the paper, ours and the lower bound."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from sabounds.model.errors import InputError
from sabounds.numeric.exact import Real
from sabounds.numeric.text import log10, rounded, short_text
from sabounds.planning.plan import plan
from sabounds.planning.question import read_problem, read_promise
from sabounds.plots._axes import LOWER, OURS, PAPER, decade_axes, power_text
from sabounds.problems.base import Problem

_WIDEST_EVEN_SCALE = 30


def samples(
    problem: Problem, *, delta: Real, accuracies: Iterable[Real] | None = None, ax: Axes | None = None
) -> Axes:
    """The steps that `plan` asks for at each accuracy, beside the paper's and the lower bound.

    By default there are five accuracies, from 1/5 to 1/500 of the initial error.
    """
    chance = read_promise(delta=delta).delta
    if accuracies is None:
        start, bias = read_problem(problem).start_error, problem.bias
        accuracies = [rounded(bias + start / Fraction(share), 3, "up") for share in (5, 16, 50, 160, 500)]
    plans = [found for each in accuracies if (found := plan(problem, accuracy=each, delta=delta)).samples]
    if not plans:
        raise InputError("no accuracy needs any steps: give accuracies below the initial error")
    plans.sort(key=lambda found: found.claim.radius)
    title = f"Steps to reach an accuracy, except with probability {short_text(chance)}"
    ax = decade_axes(ax, x="accuracy", y="steps", title=title)
    curves = (
        ("the paper, corrected", PAPER, [found.paper and found.paper.steps for found in plans]),
        (f"ours ({plans[0].guarantee})", OURS, [found.samples for found in plans]),
        ("lower bound", LOWER, [found.lower_bound for found in plans]),
    )
    where = [log10(found.claim.radius) for found in plans]
    for label, colour, counts in curves:
        if any(counts):
            heights = [log10(count) if count else math.nan for count in counts]
            ax.plot(where, heights, "o-", color=colour, markersize=4, label=label)
    if np.ptp(ax.get_ylim()) > _WIDEST_EVEN_SCALE:
        ax.set_yscale("log")
        ax.set_ylabel("steps (the exponent is on a log scale)")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_formatter(FuncFormatter(power_text))
    ax.legend(fontsize="small")
    return ax
