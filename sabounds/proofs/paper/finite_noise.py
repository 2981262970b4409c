"""Lemma A.1 and the one-step inequalities, evaluated on noise with finitely many values.

Each expectation is the whole finite sum, so nothing is simulated. The bounds are the expressions that
`multiplicative` and `additive` prove. The envelope is computed in floats, at the given points only.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import choice
from sabounds.model.norm import Norm
from sabounds.model.report import Report, Result
from sabounds.numeric.arithmetic import FLOAT
from sabounds.numeric.evaluate import Scope
from sabounds.proofs.moreau import Array, MoreauEnvelope, finite_array
from sabounds.proofs.paper import additive, multiplicative
from sabounds.theory.catalogue import theorem
from sabounds.theory.evaluation import failure, read_values

TOLERANCE = 1e-11
"""The share of its two sides by which an inequality may miss, to allow for rounding."""


class Inequality(NamedTuple):
    """`slack` is the least (right - left) / (|left| + |right|), which is reached at `point`."""

    name: str
    slack: float
    point: tuple[float, ...]

    @property
    def holds(self) -> bool:
        return self.slack >= -TOLERANCE

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "holds": self.holds}


@dataclass(frozen=True, repr=False)
class OneStep(Result):
    """The inequalities of one step of one iteration. It is true, as a Python value, if all of them hold."""

    title: str
    inequalities: tuple[Inequality, ...]

    def __bool__(self) -> bool:
        return all(each.holds for each in self.inequalities)

    def report(self) -> Report:
        rows = tuple(
            (
                each.name,
                f"holds, with slack {max(0, each.slack):.2g}" if each.holds else f"FAILS at x = {each.point}",
            )
            for each in self.inequalities
        )
        return Report((f"{self.title}: exact expectations, in floats, at the given points only.",), rows)

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "holds": bool(self),
            "inequalities": [i.to_dict() for i in self.inequalities],
        }


def check_one_step(
    outcomes: Callable[[Array], ArrayLike],
    probabilities: ArrayLike,
    *,
    envelope: MoreauEnvelope,
    points: ArrayLike,
    noise: str,
    solution: ArrayLike = 0,
    title: str = "One step",
    **inputs: Any,
) -> OneStep:
    """Check Lemma A.1, the drift inequality, the one-step MGF bound and the supermartingale.

    Parameters
    ----------
    outcomes : maps x to the values F(x, y), one row for each y, whose chances are `probabilities`.
    points : the iterates x_k to try, one a row.
    noise : "multiplicative" for Proposition A.1, or "additive" for Proposition C.1.
    solution : the fixed point x*.
    inputs : those of the theorem: gamma, sigma, alpha, h and k; then e0, or c_d and z. They are not checked
        against `outcomes`: wrong ones show as an inequality that fails.
    """
    x, chances = np.atleast_2d(finite_array("points", points)), finite_array("probabilities", probabilities)
    if chances.ndim != 1 or (chances <= 0).any() or abs(chances.sum() - 1) > 1e-12:
        raise InputError("probabilities must be a list of positive numbers that sum to 1")
    star = finite_array("solution", solution)
    if x.ndim != 2 or not len(x) or x.shape[1] != envelope.dimension or star.shape not in ((), x.shape[1:]):
        raise InputError(
            f"give at least one point, and {envelope.dimension} coordinates for each and the solution"
        )
    values = finite_array("outcomes(x)", [outcomes(point) for point in x])  # type: ignore[arg-type]
    if values.shape[1:] != (len(chances), envelope.dimension):
        raise InputError(
            f"outcomes(x) has shape {values.shape[1:]}, not {(len(chances), envelope.dimension)}"
        )
    growing = choice("noise", noise, ("multiplicative", "additive")) == "multiplicative"
    scope = _constants(envelope, growing, inputs, np.broadcast_to(star, x.shape[1:]))

    error, w = x - star, values - np.einsum("y,xyd->xd", chances, values)[:, None]
    move = scope.number(multiplicative.a) * (values - x[:, None])
    before, after, gradient = envelope(error), envelope(error[:, None] + move), envelope.gradient(error)
    state = {"err_k": envelope.norm(error), "M_k": before}
    state = {name: value[:, None] for name, value in state.items()}
    state |= {"push": np.einsum("xd,xyd->xy", gradient, w), "noise": envelope.norm(w)}
    tangent = state["M_k"] + np.einsum("xd,xyd->xy", gradient, move)
    bend = envelope.L / envelope.mu * envelope.smoothing_norm(move) ** 2 / 2

    def bound(expression: sp.Expr, **more: Array) -> Array:
        columns = np.broadcast_arrays(*(state | more).values())
        rows = (
            dict(zip(state | more, map(float, row), strict=True))
            for row in zip(*map(np.ravel, columns), strict=True)
        )
        return np.reshape([scope.changed(**row).number(expression) for row in rows], columns[0].shape)

    book = multiplicative if growing else additive
    if growing:
        # The least T_k = T_{k+1} for which x_k lies in the event E_k.
        state["T_k"] = np.maximum(state["err_k"], scope.number("e0")) ** 2
    exponent = bound(sp.Symbol("lambda_k"), k=np.array(scope.number("k") + 1.0)) * after
    peak = exponent.max(axis=1, keepdims=True)
    log_mgf = peak + np.log1p(np.expm1(exponent - peak) @ chances)[:, None]
    square = state["err_k"] ** 2 / 2
    sides = {
        "Lemma A.1: M is not too small": (square / scope.number("u_cM2"), state["M_k"]),
        "Lemma A.1: M is not too large": (state["M_k"], square / scope.number("l_cM2")),
        "Lemma A.1: M is convex": (tangent, after),
        "Lemma A.1: M is smooth": (after, tangent + bend),
        "the drift inequality": (after, bound(book.DRIFT)),
        f"Proposition {'A' if growing else 'C'}.1": (log_mgf, bound(book.ONE_STEP)),
        "the supermartingale": (log_mgf, bound(book.SUPERMARTINGALE)),
    }
    return OneStep(str(title), tuple(_tightest(name, *pair, x) for name, pair in sides.items()))


def _constants(envelope: MoreauEnvelope, growing: bool, inputs: Mapping[str, Any], solution: Array) -> Scope:
    found = theorem("cor-2.1.1" if growing else "prop-2.3")
    needed = ("gamma", "sigma", "alpha", "h", "k", "e0" if growing else "c_d")
    if missing := [name for name in needed if name not in inputs]:
        raise InputError(f"the theorem's inputs are incomplete: give {', '.join(missing)}")
    given = {"z": 1} | read_values(found, inputs) | {"xstar": float(envelope.norm(solution))}
    given |= {name: getattr(envelope, name) for name in ("mu", "L", "l_cs", "u_cs")}
    if given["sigma"] == 0:
        raise InputError("sigma is 0, but lambda_k divides by it: any positive bound will do")
    local = multiplicative.LOCAL if growing else additive.LOCAL
    scope = Scope(FLOAT, given, {**found.definitions, **{str(name): value for name, value in local.items()}})
    for condition in found.conditions.values():
        if not scope.holds(condition.relation):
            raise ConditionError(failure(scope, condition))
    return scope


def _tightest(name: str, left: Array, right: Array, points: Array) -> Inequality:
    size = np.abs(left) + np.abs(right)
    slack = ((right - left) / np.where(size > 0, size, 1)).min(axis=1)
    return Inequality(name, float(slack.min()), tuple(points[slack.argmin()].tolist()))


def examples() -> Iterator[OneStep]:
    """Noise of each kind, in each kind of norm."""
    norms = [*(Norm.parse(name, 3) for name in ("l2", "l1", "l3", "linf")), Norm.parse("linf", 3, (1, 2, 5))]
    return (example(norm, noise) for norm in norms for noise in ("multiplicative", "additive"))


def example(norm: Norm, noise: str, **changes: Any) -> OneStep:
    """A cyclic shift of three coordinates, halved, with lopsided noise that meets its bound sigma = 1."""
    envelope, growing = MoreauEnvelope(norm, mu=0.25), noise == "multiplicative"
    weights = np.array(norm.weights or 1, dtype=float)
    jumps = np.array([[1.0, -1, 0], [2, 1, 3], [-1, 0, -1]])
    jumps /= envelope.norm(jumps).max()
    directions = np.random.default_rng(0).normal(size=(4, 3))
    points = np.concatenate([[[0, 0, 0], [1, 1, 1], [0, 2, 0]], 0.05 * directions, 20 * directions])

    def outcomes(x: Array) -> Array:
        return np.roll(x * weights, 1) / weights / 2 + (1 + growing * envelope.norm(x)) * jumps

    inputs: dict[str, Any] = {"gamma": 0.5, "sigma": 1, "alpha": 5, "h": 20_000, "k": 0}
    inputs |= ({"e0": 1} if growing else {"c_d": 1, "z": 0.9}) | changes
    title = f"{noise} noise, {norm}"
    return check_one_step(
        outcomes, (0.2, 0.2, 0.6), envelope=envelope, points=points, noise=noise, title=title, **inputs
    )
