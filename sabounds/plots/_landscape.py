"""How a plan's bound depends on the two numbers of its stepsize."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from sabounds.model.errors import InputError
from sabounds.model.inputs import whole
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.text import count_text, from_log, log10
from sabounds.planning.answers import Plan
from sabounds.planning.inversion import HOPELESS
from sabounds.planning.tuner import Tuner
from sabounds.plots._axes import PAPER, decade_axes, require

_RATIOS = (1, 1.02, 1.1, 1.25, 1.5, 2, 3, 10, 100)


def landscape(plan: Plan, *, points: int = 15, ax: Axes | None = None) -> Axes:
    """The radius over the accuracy at the planned step, for rates alpha / (k + h)^z around the plan's.

    It takes `points` squared evaluations of the plan's bound. Blank regions have no bound.
    """
    require(plan, Plan, "plan")
    count, chosen = whole("points", points, at_least=3, at_most=200), plan.stepsize
    if not plan.samples:
        raise InputError("a plan of 0 steps has no landscape: ask for a smaller accuracy")
    # A constant rate lies at the edge of this family, where h is far above the number of steps.
    centre = chosen if chosen.z else Stepsize(alpha=chosen.alpha * plan.samples, h=plan.samples)
    alphas = log10(centre.alpha) + np.linspace(-1, 1, count)
    offsets = log10(centre.h) + np.linspace(-1.5, 2, count)
    tuner = Tuner(plan.claim.method, plan.promise, plan.claim.radius)

    def ratio(alpha: float, h: float) -> float:
        scale, offset = (from_log(each * math.log(10), 7) for each in (alpha, h))
        excess = tuner.excess(Stepsize(alpha=scale, h=offset, z=centre.z), plan.samples)
        return math.exp(min(excess, math.log(2 * _RATIOS[-1]))) if excess < HOPELESS else math.nan

    ratios = np.array([[ratio(alpha, h) for alpha in alphas] for h in offsets])
    ax = decade_axes(ax, x="alpha", y="h", title=f"The bound after {count_text(plan.samples)} steps")
    shades = colormaps["viridis_r"](np.linspace(0, 1, len(_RATIOS) + 1))
    shading = ax.contourf(alphas, offsets, np.log(ratios), np.log(_RATIOS), colors=shades, extend="both")
    bar = ax.figure.colorbar(shading, ax=ax, label="radius / accuracy")
    bar.set_ticks(list(np.log(_RATIOS)), labels=[f"{each:g}" for each in _RATIOS])
    if chosen.z:
        ax.plot(log10(chosen.alpha), log10(chosen.h), "*", color=PAPER, markersize=13, label="the plan")
        ax.legend(fontsize="small", loc="lower right")
    return ax
