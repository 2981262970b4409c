"""The forms that an envelope may take, as one function from a range of steps to radii."""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sabounds.bounds.protocol import Envelope
from sabounds.model.errors import InputError
from sabounds.model.inputs import real
from sabounds.numeric.exact import Real
from sabounds.simulation.dynamics import Integers, Reals

EnvelopeLike: TypeAlias = Envelope | Callable[[Integers], ArrayLike] | ArrayLike | Real | None
Radii: TypeAlias = Callable[[int, int], Reals]
"""The radii from one step to another, both included."""


def read_envelope(envelope: EnvelopeLike) -> Radii:
    if envelope is None or (isinstance(envelope, float) and envelope == math.inf):
        return lambda first, last: np.full(last - first + 1, math.inf)
    if isinstance(envelope, Envelope):
        return _from_blocks(envelope)
    if callable(envelope):
        return lambda first, last: _from_function(envelope, first, last)
    if np.isscalar(envelope) or isinstance(envelope, Real):
        radius = _rounded_up(real("envelope", envelope, at_least=0))
        return lambda first, last: np.full(last - first + 1, radius)
    radii = _checked(envelope, 0)
    return lambda first, last: _from_array(radii, first, last)


def _rounded_up(radius: Fraction) -> float:
    if radius > sys.float_info.max:
        return math.inf
    nearest = float(radius)
    return nearest if Fraction(repr(nearest)) >= radius else math.nextafter(nearest, math.inf)


def _checked(values: object, first: int) -> Reals:
    try:
        radii = np.ascontiguousarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "envelope must be a radius, an array of radii, a function of k, or an Envelope"
        ) from None
    if radii.ndim != 1:
        raise InputError(f"envelope has shape {radii.shape}, but must have one radius for each step")
    if radii.size and not radii.min() >= 0:
        index = int(np.argmin(radii >= 0))
        raise InputError(
            f"envelope is {radii[index]} at step {first + index:,}, but must be at least 0 (inf is unchecked)"
        )
    return radii


def _from_array(radii: Reals, first: int, last: int) -> Reals:
    if last >= radii.size:
        raise InputError(
            f"envelope has {radii.size:,} radii, but needs {last + 1:,}: one for each k = 0..{last}"
        )
    return radii[first : last + 1]


def _from_function(function: Callable[[Integers], ArrayLike], first: int, last: int) -> Reals:
    # A radius such as c / sqrt(k) may well be inf at k = 0.
    steps = np.arange(first, last + 1)
    with np.errstate(divide="ignore"):
        values = function(steps)
    if np.shape(values) not in ((), steps.shape):
        raise InputError(
            f"envelope returned shape {np.shape(values)} for {steps.size:,} steps: return one radius each"
        )
    return _checked(np.broadcast_to(values, steps.shape), first)


def _from_blocks(envelope: Envelope) -> Radii:
    """Steps outside the blocks are unchecked. Where blocks share a step, all their radii hold."""
    cuts = np.array([min(cut, 2**62) for cut in envelope.cuts])
    levels = [_rounded_up(radius) for radius in envelope.radii]

    def radii(first: int, last: int) -> Reals:
        values = np.full(last - first + 1, math.inf)
        for block in np.flatnonzero((cuts[:-1] <= last) & (cuts[1:] >= first)):
            part = values[max(cuts[block] - first, 0) : cuts[block + 1] - first + 1]
            np.minimum(part, levels[block], out=part)
        return values

    return radii
