"""Classes with bounded noise in a norm without an inner product, which other bounds reach only by a net."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.norm import Norm
from sabounds.model.view import View
from sabounds.numeric.arithmetic import ball_precision
from sabounds.numeric.text import rounded
from sabounds.problems.classes import ClassProblem


def class_views(problem: ClassProblem) -> Iterator[View[MomentAssumptions]]:
    given = problem.view.assumptions
    if isinstance(given, MultiplicativeNoise):
        offset, slope = given.noise * (1 + given.solution_norm), given.noise
    elif given.bounded:
        offset, slope = given.noise, Fraction(0)
    else:
        return
    if given.norm.is_hilbert:
        return
    assumptions = MomentAssumptions(
        **_geometry(given.norm, given.contraction),
        slowest=Fraction(1),
        fastest=Fraction(1),
        contraction=given.contraction,
        drift_slope=Fraction(1),
        initial_error=given.initial_error,
        cap=problem.error_range.radius if problem.error_range else None,
        growth=max(Fraction(0), slope + given.contraction - 1),
        step_offset=offset,
        step_slope=1 + given.contraction + slope,
        jump_offset=offset,
        jump_slope=slope,
        gives_tails=True,
    )
    yield replace(View(assumptions, frozenset({"sharp"})), rate_scale=problem.view.rate_scale)


def _geometry(norm: Norm, contraction: Fraction) -> dict[str, Any]:
    if norm.p is None:
        return {"components": norm.dimension}
    if norm.p > 2:
        return {"smoothness": norm.p - 1}
    # The Moreau envelope with the l2 norm, rescaled so that l = 1; it gives up a third of the gap.
    with ball_precision() as ball:
        ratio = ball.power(ball.number(norm.dimension), ball.number(2 / norm.p - 1))
        room = min(Fraction(1), (1 - contraction) / 3 / contraction) if contraction else Fraction(1)
        mu = room * (2 + room) / rounded(ratio, 6, "up")
    return {"upper_ratio": 1 + room, "smoothness": (1 + mu) / mu}
