"""A local search in a few named coordinates, under one constraint."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeAlias

Point: TypeAlias = Mapping[str, float]
Box: TypeAlias = Mapping[str, tuple[float, float]]
Measure: TypeAlias = Callable[[Point], tuple[float, float]]
"""The value to minimise, and a surplus that must not be negative."""

_DIFFERENCE = 1e-6
_FIRST_REACH = 1.5
_ROUNDS = 14
_PENALTY = 10
_TOLERANCE = 1e-6


def minimise(measure: Measure, start: Point, box: Box) -> Point:
    """Move the coordinates that `box` names, by SLSQP in a region that grows where it was too small.

    One unlimited run can leap onto a plateau, such as that of a huge mu, and stay there.
    """
    reach = dict.fromkeys(box, _FIRST_REACH)
    point = {**start, **{name: _clipped(start[name], *box[name]) for name in box}}
    merit = _merit(measure, point)
    for _ in range(_ROUNDS if box else 0):
        region = {
            name: (max(low, point[name] - reach[name]), min(high, point[name] + reach[name]))
            for name, (low, high) in box.items()
        }
        found = _slsqp(measure, point, region)
        gain = merit - _merit(measure, found)
        if gain < -_TOLERANCE:
            reach = {name: length / 3 for name, length in reach.items()}
            continue
        cramped = [name for name in box if abs(found[name] - point[name]) > 0.99 * reach[name]]
        reach |= {name: 2.5 * reach[name] for name in cramped}
        point, merit = found, merit - gain
        if gain < 30 * _TOLERANCE:
            break
    return point


def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _merit(measure: Measure, point: Point) -> float:
    value, surplus = measure(point)
    return value + _PENALTY * max(0.0, -surplus)


def _slsqp(measure: Measure, start: Point, box: Box) -> dict[str, float]:
    from scipy.optimize import minimize

    def point_at(x: tuple[float, ...]) -> dict[str, float]:
        return {**start, **{name: _clipped(float(x[i]), *box[name]) for i, name in enumerate(box)}}

    values = cache(lambda x: measure(point_at(x)))

    def slopes(x: tuple[float, ...], part: int) -> list[float]:
        found = []
        for i, (_, high) in enumerate(box.values()):
            step = _DIFFERENCE if x[i] + _DIFFERENCE <= high else -_DIFFERENCE
            found.append((values((*x[:i], x[i] + step, *x[i + 1 :]))[part] - values(x)[part]) / step)
        return found

    found = minimize(
        lambda x: values(tuple(x))[0],
        [start[name] for name in box],
        jac=lambda x: slopes(tuple(x), 0),
        method="SLSQP",
        bounds=list(box.values()),
        constraints={
            "type": "ineq",
            "fun": lambda x: values(tuple(x))[1],
            "jac": lambda x: slopes(tuple(x), 1),
        },
        options={"ftol": _TOLERANCE, "maxiter": 25},
    )
    return point_at(tuple(found.x))
