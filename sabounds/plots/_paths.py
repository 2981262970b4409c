"""Simulated paths inside the proved cone."""

import numpy as np
from matplotlib.axes import Axes

from sabounds.numeric.text import log10, short_text
from sabounds.planning.cone import Cone
from sabounds.plots._axes import FAINT, OURS, PAPER, SIMULATED, decade_axes, decades, require
from sabounds.verification.result import Verification

_SHOWN_PATHS = 40


def paths(verification: Verification, *, ax: Axes | None = None) -> Axes:
    """The paths behind a result of `verify`, their quantile, the radius that was checked, and the cone.

    The cone holds at all steps at once, so it lies a little above a radius for one step.
    """
    require(verification, Verification, "verify")
    title = f"Learning rate {verification.stepsize}: {verification.verdict}"
    ax = decade_axes(ax, x="step k + 1", y="error", title=title)
    steps, errors = decades(verification.checkpoints + 1), verification.errors
    lines = ax.plot(steps, decades(errors[:, :_SHOWN_PATHS]), color=FAINT, linewidth=0.5, alpha=0.5)
    lines[0].set_label(f"{len(lines)} of {verification.paths:,} simulated paths")
    delta = verification.run.promise.delta
    if delta is None:
        with np.errstate(over="ignore"):
            bounded, name = np.sqrt((errors**2).mean(axis=1)), "their root mean square"
    elif delta * errors.shape[1] < 1:
        bounded, name = errors.max(axis=1), f"the largest of {errors.shape[1]:,}"
    else:
        bounded, name = verification.quantile(), f"their {short_text(100 * (1 - delta), 6)}% quantile"
    ax.plot(steps, decades(bounded), color=SIMULATED, linewidth=1.8, label=name)
    if verification.radius:
        checked = np.log10([verification.evidence.statement.first + 1, verification.steps + 1])
        label = f"radius checked: {short_text(verification.radius, 3)}"
        ax.plot(checked, [log10(verification.radius)] * 2, "o-", color=PAPER, label=label, zorder=5)
    if verification.cone:
        _draw_cone(ax, verification.cone)
    # Single paths pass close to 0, which would squeeze everything else into the top.
    typical = decades(verification.quantile(0.5))
    if np.isfinite(typical).any():
        ax.set_ylim(bottom=max(ax.get_ylim()[0], float(np.nanmin(typical)) - 1))
    ax.legend(fontsize="small", loc="lower left")
    return ax


def _draw_cone(ax: Axes, cone: Cone) -> None:
    cuts = [log10(cut + 1) for cut in cone.envelope.cuts]
    radii = [log10(radius) if radius else np.nan for radius in cone.envelope.radii]
    label = f"{cone.guarantee} cone, for all steps at once"
    ax.step(cuts, [radii[0], *radii], color=OURS, linewidth=1.8, label=label)
