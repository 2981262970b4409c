"""True facts about the points (x, exp x) and the powers of an abstraction, in batches of rising cost."""

from collections.abc import Iterator
from itertools import combinations
from typing import TypeAlias

from sabounds.proofs.engines.abstraction import Abstraction
from sabounds.proofs.engines.rational import Ratio
from sabounds.proofs.terms import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, NULL, POSITIVE, Signs

_Options: TypeAlias = tuple[tuple[Ratio, Signs], ...]
_Point: TypeAlias = tuple[Ratio, Ratio]

_ONE, _TWO = Ratio(1), Ratio(2)
_ORIGIN = Ratio(0), _ONE


def batches(abstraction: Abstraction) -> Iterator[tuple[str, list[_Options]]]:
    points = list(abstraction.curve.values())
    if not points:
        return
    pairs = list(combinations(points, 2))
    yield "monotonicity of exp", [f for a, b in [(_ORIGIN, p) for p in points] + pairs for f in _order(a, b)]
    bernoulli = [fact for power in abstraction.powers for fact in _bernoulli(*power)]
    yield "1 + x <= exp(x)", [fact for point in points for fact in _tangents(_ORIGIN, point)] + bernoulli
    yield "convexity of exp", [fact for a, b in pairs for fact in _tangents(a, b)]
    yield "Taylor bounds of exp", [fact for point in points for fact in _taylor(*point)]


def _order(first: _Point, second: _Point) -> Iterator[_Options]:
    run, rise = second[0] - first[0], second[1] - first[1]
    yield (run, NONPOSITIVE), (rise, POSITIVE)
    yield (run, NONNEGATIVE), (rise, NEGATIVE)
    yield (run, NONZERO), (rise, NULL)


def _tangents(first: _Point, second: _Point) -> Iterator[_Options]:
    """Each point lies strictly above the tangent at the other, unless they coincide."""
    for (x, y), (u, v) in ((first, second), (second, first)):
        height = v - y * (_ONE + u - x)
        yield ((height, NONNEGATIVE),)
        yield (u - x, NULL), (height, POSITIVE)


def _bernoulli(base: Ratio, exponent: Ratio, value: Ratio) -> Iterator[_Options]:
    excess, bend = value - _ONE - exponent * (base - _ONE), exponent * (exponent - _ONE)
    yield (bend, NEGATIVE), (excess, NONNEGATIVE)
    yield (bend, POSITIVE), (excess, NONPOSITIVE)


def _taylor(x: Ratio, y: Ratio) -> Iterator[_Options]:
    for u, v in ((x, y), (-x, _ONE / y)):
        quadratic = _ONE + u + u * u / _TWO
        yield ((v - quadratic - u**3 / Ratio(6), NONNEGATIVE),)
        yield (u, POSITIVE), (v - quadratic, NONPOSITIVE)
        yield (u, NEGATIVE), (u * (v + _ONE) - _TWO * (v - _ONE), NONNEGATIVE)
        # log(1 + w) >= w - w^2/2 for w = v - 1 >= 0
        yield (u, NEGATIVE), (u - (v - _ONE) + (v - _ONE) ** 2 / _TWO, NONNEGATIVE)
