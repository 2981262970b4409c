"""The bootstrap behind Theorem 2.1, stage by stage."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from sabounds.bounds.paper.multiplicative import PaperMultiplicative
from sabounds.model.errors import InputError
from sabounds.numeric.text import from_log, log10
from sabounds.planning.answers import Plan
from sabounds.plots._axes import FAINT, decade_axes, require

_SHOWN_STAGES = 7
_POINTS = 60


def stages(plan: Plan, *, ax: Axes | None = None) -> Axes:
    """The radius of each stage against the step, for a plan of `method="paper"` under multiplicative noise.

    Stage 0 is the worst path, which can grow. Each later stage gains one factor of the stepsize.
    """
    require(plan, Plan, "plan")
    method = plan.claim.method
    if not isinstance(method, PaperMultiplicative):
        raise InputError('only Theorem 2.1 has stages: plan for multiplicative noise with method="paper"')
    where = np.linspace(0, 1.05 * log10(plan.samples + 1), _POINTS)
    steps = [round(from_log(each * math.log(10), 6)) - 1 for each in where]
    radii = method.stages(plan.claim.run, plan.claim.estimate.choices, steps, _SHOWN_STAGES)
    last = max(radii)
    ax = decade_axes(
        ax, x="step k + 1", y="radius", title=f"The bootstrap, from the worst path to stage {last}"
    )
    for stage, logs in radii.items():
        colour = colormaps["viridis"](0.9 - 0.9 * stage / last)
        ax.plot(where, np.divide(logs, math.log(10)), color=colour, label=f"stage {stage}")
    ax.axhline(log10(plan.claim.radius), color=FAINT, linestyle="--", label="accuracy")
    ax.legend(fontsize="small", loc="upper left")
    return ax
