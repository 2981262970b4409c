"""What the constants need from a chain: its deviation matrix, its laws after some lags, and its mixing."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from sabounds.model.chain import GeometricMixing, MarkovChain
from sabounds.model.errors import ConditionError
from sabounds.model.moment_assumptions import Spread
from sabounds.problems import rounding
from sabounds.problems.arrays import Floats
from sabounds.problems.rounding import EPSILON

MARGIN = 1e-6
"""The relative widening of these constants. It covers the rounding in the powers of a transition matrix."""

_MIXED = 1.05
_WORTH_A_LAG = Fraction(9, 10)
_HALVINGS = 40


def above(value: float) -> Fraction:
    return rounding.above(value, MARGIN)


def below(value: float) -> Fraction:
    return rounding.below(value, MARGIN)


def deviation_error(chain: MarkovChain) -> float:
    """A bound on the l1 norm of the rounding error in a row of the deviation matrix."""
    size = chain.deviation_norm
    relative = 8 * chain.size * EPSILON * (1 + size)
    if not relative < 1e-4:
        raise ConditionError(
            f"the chain takes about {size:.1g} steps to mix, too many for double precision at its size: "
            "draw the samples independently, or let the trajectory restart"
        )
    return relative * size


def lagged_laws(chain: MarkovChain) -> Iterator[tuple[int, Floats]]:
    """P^lag for lag = 0, 1, 2, 4, ..., until no state is much likelier than under the stationary law."""
    lag, law = 0, np.eye(chain.size)
    while True:
        yield lag, law
        if (law.max(axis=0) <= _MIXED * chain.stationary).all() or lag * chain.size * EPSILON > MARGIN / 10:
            return
        lag, law = (2 * lag, law @ law) if lag else (1, chain.matrix.toarray())


def halvings(speed: MarkovChain | GeometricMixing, least: Fraction | None = None) -> dict[int, Fraction]:
    """By lag, bounds on tv(lag): 1 at lag 0, then 1/2, 1/4, ... down to `least`, by default 1e-12."""
    count = _HALVINGS if least is None else (least.denominator // least.numerator).bit_length()
    # Beyond the first halvings the lags are thinned out, to keep their number bounded.
    powers = {*range(1, min(count, _HALVINGS) + 1), *range(count, _HALVINGS, -max(1, count // _HALVINGS))}
    distances = (Fraction(1, 2**power) for power in sorted(powers))
    return {0: Fraction(1)} | {speed.mixing_time(tv): tv * (1 + Fraction(str(MARGIN))) for tv in distances}


def improving(spreads: Iterable[Spread]) -> tuple[Spread, ...]:
    """Those that are clearly smaller than the last one kept, which has a shorter lag."""
    kept: list[Spread] = []
    for spread in spreads:
        last = kept[-1] if kept else None
        if not last or spread.offset < _WORTH_A_LAG * last.offset or spread.slope < _WORTH_A_LAG * last.slope:
            kept.append(spread)
    return tuple(kept)
