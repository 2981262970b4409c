"""The chance of a large error at one step: bounds against simulation."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes

from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import real
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.numeric.text import count_text, from_log, log10, short_text
from sabounds.planning.bound import bound
from sabounds.plots._axes import LOWER, OURS, PAPER, SIMULATED, decade_axes, decades
from sabounds.problems.base import Problem
from sabounds.simulation import simulate
from sabounds.verification.tail import Tail

_LEVELS = 12
_FAR = 100


def tails(
    problem: Problem,
    stepsize: Stepsize | Real,
    *,
    steps: int,
    least_delta: Real = "1e-12",
    paths: int = 16_384,
    estimates: Iterable[Tail] = (),
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """P(error > radius) after `steps` updates: our bound, the paper's if it admits the rate, and simulation.

    Parameters
    ----------
    paths
        How many to simulate; 0 draws the bounds alone.
    estimates
        Results of `tail` for the same run, drawn with their intervals.
    """
    rate = Stepsize.parse(stepsize)
    depth = -log10(real("least_delta", least_delta, above=0, below=Fraction(1, 2))) * np.log(10)
    deltas = [from_log(-level, 3) for level in np.geomspace(0.7, depth, _LEVELS)]
    curves = {"best": [bound(problem, steps=steps, delta=each, stepsize=rate) for each in deltas]}
    with suppress(ConditionError, UnreachableError):
        curves["paper"] = [
            bound(problem, steps=steps, delta=each, stepsize=rate, method="paper") for each in deltas
        ]
    first = curves["best"][0]
    title = f"After {count_text(first.steps)} steps at the learning rate {rate}"
    ax = decade_axes(ax, x="radius", y="P(error > radius)", title=title)
    styles = {"best": (OURS, f"ours ({first.guarantee})"), "paper": (PAPER, "the paper, corrected")}
    if "paper" in curves and curves["paper"][0].claim.radius > _FAR * curves["best"][-1].claim.radius:
        nearest = short_text(curves.pop("paper")[0].claim.radius, 2, "down")
        ax.plot([], [], color=PAPER, label=f"the paper: off the chart, past {nearest}")
    for source, bounds in curves.items():
        radii = [log10(each.claim.radius) if each.claim.radius else np.nan for each in bounds]
        ax.plot(radii, [log10(each) for each in deltas], color=styles[source][0], label=styles[source][1])
    if paths:
        errors = np.sort(simulate(problem, rate, steps=steps, paths=paths, seed=seed).errors[-1])[::-1]
        ranks = np.unique(np.geomspace(1, max(1, errors.size // 2), 200).astype(int))
        label = f"{errors.size:,} simulated paths"
        ax.plot(decades(errors[ranks - 1]), decades(ranks / errors.size), color=SIMULATED, label=label)
    for index, found in enumerate(estimates):
        where, label = log10(found.accuracy), "splitting, with its interval" if index == 0 else ""
        ax.plot([where] * 2, decades(found.interval), "_-", color=LOWER)
        height = found.probability if found.reliable else found.interval[1]
        ax.plot(where, decades(height), "o" if found.reliable else "v", color=LOWER, label=label)
    ax.legend(fontsize="small")
    return ax
