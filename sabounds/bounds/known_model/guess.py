"""What the marches share. Any guess of the noise that passes a block's check is valid."""

import math
from collections.abc import Sequence

import numpy as np

from sabounds.bounds.blockwise import unstable
from sabounds.model.mdp import Floats

TRIES = 30

_PAD = 1.03
_LARGEST = 1e60


def first_guess(need: Floats) -> Floats:
    """From what the block before needed."""
    return _PAD * need


def raised(guess: Floats, need: Floats, attempt: int) -> Floats:
    """The next guess. It overshoots more and more, so that a guess that will not settle ends quickly."""
    if not need.max() < _LARGEST:
        raise unstable()
    return np.maximum(guess, (_PAD + 0.002 * attempt**3) * need + 0.3 * np.maximum(need - guess, 0))


def block_levels(cuts: Sequence[int], divisors: Sequence[int], forms: int, log_delta: float) -> list[float]:
    """The exponents of a union bound over both signs, the forms, and the times of each block."""
    return [
        math.log(2 * forms * (last - first + 1) * divisor) - log_delta
        for first, last, divisor in zip(cuts, cuts[1:], divisors, strict=False)
    ]
