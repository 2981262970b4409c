"""Axes whose coordinates are decimal logarithms, and the colours that all pictures share."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError

SIZE = (7.2, 4.2)
OURS, PAPER, SIMULATED, LOWER, FAINT = "#0072b2", "#d55e00", "#222222", "#009e73", "#8a8a8a"


class _Decades(Locator):
    """Whole powers of ten; where few are in view, their small multiples too."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        if high - low > 2.5:
            return list(MaxNLocator(7, integer=True).tick_values(low, high))
        multiples = (1, 2, 5) if high - low > 0.9 else (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8)
        decades = range(math.floor(low), math.ceil(high) + 1)
        return [decade + math.log10(multiple) for decade in decades for multiple in multiples]


def power_text(exponent: float, _position: object = None) -> str:
    """The number 10^exponent."""
    decade = math.floor(exponent + 1e-9)
    if -2 <= decade <= 2:
        return f"{10**exponent:.3g}"
    leading = f"{10 ** (exponent - decade):.2g}"
    return rf"$10^{{{decade}}}$" if leading == "1" else rf"${leading}\times10^{{{decade}}}$"


def in_decades(axis: Axis) -> None:
    axis.set_major_locator(_Decades())
    axis.set_major_formatter(FuncFormatter(power_text))


def decade_axes(ax: Axes | None, *, x: str, y: str, title: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    in_decades(ax.xaxis)
    in_decades(ax.yaxis)
    ax.set(xlabel=x, ylabel=y)
    ax.set_title(title, fontsize="medium", parse_math=False)
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def decades(values: ArrayLike) -> NDArray[np.float64]:
    """log10, with gaps for 0 and infinity."""
    array = np.asarray(values, dtype=float)
    return np.log10(np.where((array > 0) & np.isfinite(array), array, np.nan))


def require(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"expected the result of {source}, not {type(value).__name__}")
