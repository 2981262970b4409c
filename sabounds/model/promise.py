"""In what sense, and about which run, a bound on the error is claimed."""

from dataclasses import dataclass
from fractions import Fraction

from sabounds.model.stepsize import Stepsize


@dataclass(frozen=True, kw_only=True)
class Promise:
    """Either "with probability at least 1 - delta", or "in the L^moment norm". Exactly one is set.

    A promise is about one step K or, if `anytime`, about all k >= K at once, up to `horizon` if given.
    Moment promises are about one step.
    """

    delta: Fraction | None = None
    moment: Fraction | None = None
    anytime: bool = False
    horizon: int | None = None


@dataclass(frozen=True)
class Run:
    """`steps` updates at the user's own learning rate, and the promise wanted about their error."""

    stepsize: Stepsize
    steps: int
    promise: Promise
