"""A search for points at which an operator breaks the constants claimed for it.

The search may use any heuristic, since each suspect is then tried on fresh samples along one direction u of
dual norm 1. If the claim is true, <u, noise> is sub-Gaussian with the claimed scale, in any dimension.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.errors import InputError
from sabounds.model.inputs import whole
from sabounds.model.norm import Norm
from sabounds.numeric.exact import Real
from sabounds.problems.arrays import Floats
from sabounds.problems.classes import ClassProblem
from sabounds.simulation import Operator
from sabounds.testing.outcomes import CheckFailed, Inconclusive, Passed, brief, level_of
from sabounds.testing.seed import read_seed
from sabounds.testing.subject import BATCH_CELLS, sample

MAX_DIMENSION = 1000
"""The search for the worst direction takes the square of the dimension."""
MAX_SAMPLES = 10**7

_SCALES = (1, 0.1, 10, 0.01, 100, 10**4)
"""The distances from the solution that are searched, in units of the initial error."""
_ASCENTS = 6
_TESTS_AT_A_POINT = 4
_ROUNDING = 1e-6


def assert_meets_constants(
    operator: Operator,
    claim: ClassProblem,
    false_alarm: Real = 1e-6,
    *,
    mean: Callable[[Floats], ArrayLike] | None = None,
    samples: Real = 20_000,
    seed: int | None = None,
) -> Passed:
    """Search for a point at which the operator breaks the claimed contraction, unbiasedness or noise.

    The contraction is that towards the solution, which is all that the bounds use. Passing means that the
    search found nothing, not that nothing can be found.

    Parameters
    ----------
    claim
        An `sb.Additive` or `sb.Multiplicative`, whose norm is used; or an `sb.SGD`, for the operator
        x - gradient.
    mean
        The mean that the operator should have, for rows of iterates. Without it, bias is sought at the
        solution only.
    samples
        For each test at each point.
    false_alarm, seed
        As for `assert_update_conforms`.

    Raises
    ------
    CheckFailed
        An AssertionError that names the constant, the point and the seed.
    Inconclusive
        If the claimed noise is so large that an operator with no contraction would pass.
    """
    __tracebackhide__ = True
    if not (isinstance(operator, Operator) and isinstance(claim, ClassProblem)):
        raise InputError(
            "give an sb.Operator, and its constants as an sb.Additive, sb.Multiplicative or sb.SGD"
        )
    given, solution, seed = claim.view.assumptions, operator.solution, read_seed(seed)
    if whole("the operator's dimension", solution.size, at_most=MAX_DIMENSION) != given.norm.dimension:
        raise InputError(
            f"the operator has {solution.size} coordinates, but the claim has {given.norm.dimension}"
        )
    points = 2 + 2 * len(_SCALES)
    search = _Search(
        operator,
        claim,
        None if mean is None else Operator(lambda x, _: mean(x), start=solution, solution=solution),
        whole("samples", samples, at_least=2, at_most=MAX_SAMPLES),
        math.log(points * _TESTS_AT_A_POINT / level_of(false_alarm)),
        np.random.default_rng(seed),
    )
    sizes = {"initial_error": operator.start - solution, "solution_norm": solution}
    for name, vector in sizes.items():
        if (size := float(given.norm(vector))) > float(getattr(given, name, math.inf)) * (1 + _ROUNDING):
            raise CheckFailed(
                f"The claimed {name} is {float(getattr(given, name)):.6g}, but it is {size:.6g}.", seed
            )

    resolution = math.inf
    with np.errstate(over="ignore", invalid="ignore"):
        for x in search.suspects():
            if finding := next(search.findings(x), None):
                where = "the solution" if x is solution else "x"
                raise CheckFailed(f"{finding}, at {where} = {brief(x)}.", seed, x)
            if distance := float(given.norm(x - solution)):
                resolution = min(resolution, search.margin(x) / distance)
    if 2 * resolution >= 1 - given.contraction:
        raise Inconclusive(
            f"nothing was found, but a contraction is resolved only to {2 * resolution:.2g}, so an "
            "operator with none might pass: raise samples"
        )
    details = (
        ("looked at", f"{points} points, with {search.samples:,} samples for each test"),
        ("contraction", f"resolved to about {resolution:.2g} at best"),
    )
    return Passed("No violation of the claimed constants was found.", details, seed)


@dataclass(frozen=True)
class _Search:
    operator: Operator
    claim: ClassProblem
    mean: Operator | None
    samples: int
    log_odds: float
    rng: np.random.Generator

    @property
    def norm(self) -> Norm:
        return self.claim.error_norm

    @property
    def unit(self) -> float:
        """The part of the operator's move for which the claim is made: 1, except for SGD."""
        return float(self.claim.view.rate_scale)

    def _values(self, x: Floats, rng: np.random.Generator, operator: Operator | None = None) -> Floats:
        """F(x, Y) - x* for each row, in the units in which the claim contracts."""
        return x - self.operator.solution + self.unit * (sample(operator or self.operator, x, rng) - x)

    def _at(self, x: Floats, count: int, rng: np.random.Generator | None = None) -> Floats:
        return self._values(np.tile(x, (count, 1)), rng or self.rng)

    def _along(self, x: Floats, direction: Floats) -> Floats:
        """Fresh samples of <direction, F(x, Y) - x*>."""
        batch = max(1, BATCH_CELLS // x.size)
        counts = (min(batch, self.samples - done) for done in range(0, self.samples, batch))
        return np.concatenate([self._at(x, count) @ direction for count in counts])

    def noise(self, x: Floats) -> float:
        """The claimed size of the noise at x, widened for rounding."""
        given = self.claim.view.assumptions
        growth = 1 + float(self.norm(x)) if isinstance(given, MultiplicativeNoise) else 1
        return float(given.noise) * growth + self._slack(x)

    def _slack(self, x: Floats) -> float:
        return _ROUNDING * float(self.norm(x) + self.norm(self.operator.solution))

    def margin(self, x: Floats) -> float:
        """How far the mean of `_along` may stray, by Hoeffding's inequality."""
        return self.noise(x) * math.sqrt(2 * self.log_odds / self.samples) + self._slack(x)

    def suspects(self) -> Iterator[Floats]:
        """The solution, the origin, and at each distance the least contracted and the noisiest point."""
        solution = self.operator.solution
        yield solution
        yield np.zeros_like(solution)
        count = min(max(2**20 // solution.size**2, 8), 512)
        for scale in _SCALES:
            radius = scale * (float(self.claim.start_error) or 1)
            directions = self.rng.normal(size=(16, solution.size))
            directions[8:] = np.sign(directions[8:])
            points = solution + radius * directions / self.norm(directions)[:, None]
            values = [self._at(x, count) for x in points]
            yield self._ascend(
                points[np.argmax([self.norm(each.mean(axis=0)) for each in values])], radius, count
            )
            spreads = [self.norm(each - each.mean(axis=0)).max() for each in values]
            yield points[np.argmax(np.array(spreads) / [self.noise(x) or 1 for x in points])]

    def _ascend(self, x: Floats, radius: float, count: int) -> Floats:
        """The power method for the size of the mean image, on a sphere about the solution."""
        seed = self.rng.integers(2**63)

        def image(point: Floats) -> Floats:
            # The same random numbers at every point, so that the noise cancels in differences.
            return self._at(point, count, np.random.default_rng(seed)).mean(axis=0)

        weights, here = _weights(self.norm), image(x)
        for _ in range(_ASCENTS):
            aim = _dual(self.norm, here)
            slopes = np.array([aim @ (image(x + nudge) - here) for nudge in np.diag(radius / 100 / weights)])
            moved = self.operator.solution + radius * _attaining(slopes, _conjugate(self.norm)) / weights
            if not self.norm(there := image(moved)) > self.norm(here) * (1 + 1e-4):
                break
            x, here = moved, there
        return x

    def findings(self, x: Floats) -> Iterator[str]:
        given, norm, margin = self.claim.view.assumptions, self.norm, self.margin(x)
        pilot = self._at(x, min(self.samples, BATCH_CELLS * 8 // x.size))
        if not np.isfinite(pilot).all():
            yield "The operator returned a value that is not finite"
        centre = pilot.mean(axis=0)
        # The other tests rest on the claimed noise, so it is tried first.
        yield from self._noise_findings(x, pilot, centre)
        distance = float(norm(x - self.operator.solution))
        if self.mean is not None:
            wanted = self._values(x[None], self.rng, self.mean)[0]
            aim = _dual(norm, centre - wanted)
            if (bias := self._along(x, aim).mean() - aim @ wanted) > margin:
                yield f"The operator is biased: it misses the given mean by {bias:.4g} +- {margin:.2g}"
        reach = self._along(x, _dual(norm, centre)).mean()
        if distance == 0 and reach > margin:
            yield f"The operator is biased, or its solution is off, by {reach:.4g} +- {margin:.2g}"
        if reach > float(given.contraction) * distance + margin:
            yield (
                f"The claimed contraction is {float(given.contraction):.6g}, but the mean operator scales "
                f"the error by {reach / distance:.4g} +- {margin / distance:.2g}"
            )

    def _noise_findings(self, x: Floats, pilot: Floats, centre: Floats) -> Iterator[str]:
        given, size = self.claim.view.assumptions, self.noise(x)
        noise = pilot - centre
        farthest = int(self.norm(noise).argmax())
        aim = _dual(self.norm, noise[farthest])
        allowed = f"The claimed noise allows {size / self.unit:.4g}"
        if isinstance(given, MultiplicativeNoise) or given.bounded:
            if (found := aim @ pilot[farthest] - self._along(x, aim).mean()) > size + self.margin(x):
                yield f"{allowed}, but a sample lay {found / self.unit:.4g} from the mean"
            return
        for _ in range(_ASCENTS):
            aim = _dual(self.norm, noise.T @ (noise @ aim))
        # Differences of two samples are free of the unknown mean, and have the claimed scale.
        values = self._along(x, aim)
        pairs = values.size // 2
        gaps = (values[:pairs] - values[pairs : 2 * pairs]) / math.sqrt(2)
        chi_square = 1 + 2 * math.sqrt(self.log_odds / pairs) + 2 * self.log_odds / pairs
        scale = max(
            math.sqrt(np.mean(gaps**2) / chi_square),
            abs(gaps).max() / math.sqrt(2 * (self.log_odds + math.log(2 * pairs))),
        )
        if scale > size:
            yield f"{allowed} as a sub-Gaussian scale, but it is at least {scale / self.unit:.4g}"


def _weights(norm: Norm) -> Floats:
    return np.ones(norm.dimension) if norm.weights is None else np.array(norm.weights, dtype=float)


def _conjugate(norm: Norm) -> float:
    return 1.0 if norm.p is None else math.inf if norm.p == 1 else float(norm.p / (norm.p - 1))


def _dual(norm: Norm, x: Floats) -> Floats:
    """A u of dual norm 1 with <u, x> = |x|."""
    weights = _weights(norm)
    return weights * _attaining(weights * x, math.inf if norm.p is None else float(norm.p))


def _attaining(x: Floats, p: float) -> Floats:
    """A u of norm 1 in the dual of l_p, with <u, x> = |x|_p."""
    sizes, signs = abs(x), np.where(x < 0, -1.0, 1.0)
    if p == math.inf or not 0 < sizes.max() < math.inf:
        return signs * (np.arange(x.size) == sizes.argmax())
    sizes /= sizes.max()
    return signs * sizes ** (p - 1) / (sizes**p).sum() ** (1 - 1 / p)
