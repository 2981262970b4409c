"""The search for the free parameters of the paper's theorems. Nothing here is trusted: see `replay`.

Every coordinate is a logarithm, in which the bounds are smooth and nearly convex, and the coordinates
build in as much of the stepsize condition as they can.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from sabounds.bounds.paper.descent import Box, Point, minimise
from sabounds.bounds.paper.instance import Instance, Statements, log_of, time_inputs
from sabounds.model.promise import Promise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import BALL, natural_log
from sabounds.numeric.text import rounded

if TYPE_CHECKING:
    from sabounds.numeric.evaluate import Scope

CHOICE_DIGITS = 12
_ROOM = 1e-10
"""How far log h must clear log h_min, so that rounding the choices keeps the condition."""
_AIMED_ROOM = 1e-5
_THRIFT = 2e-3
_FAR = 1e12


@dataclass(frozen=True)
class Landscape:
    """The bound as a function of coordinates. Use it inside the instance's precision.

    The proof's coordinates are "mu", "r" and "e0". Without a `stepsize`, "alpha" and "h" set one, and
    without `steps`, "k" is log(k / h) per `scale`.
    """

    instance: Instance[Any]
    promise: Promise
    stepsize: Stepsize | None = None
    steps: int | None = None
    stages: int | None = None
    """Without a stepsize: the number of stages, which otherwise is relaxed to a real number."""
    scale: float = 1.0
    """About the size of the slopes: the number of stages."""

    @cached_property
    def z(self) -> Fraction:
        return self.stepsize.z if self.stepsize else Fraction(1)

    @cached_property
    def statements(self) -> Statements:
        return self.instance.statements(self.promise, self.z)

    @cached_property
    def _fixed(self) -> dict[str, Any]:
        """Inputs as balls, which are faster than rationals, except those that decide a case."""
        instance, stepsize = self.instance, self.stepsize
        exact = {"gamma": instance.given.contraction, "e0": instance.given.initial_error}
        exact |= instance.noise_inputs() | time_inputs(self.steps or 0, self.promise)
        cases: dict[str, Any] = {"z": 1 if self.z == 1 else self.z}
        if stepsize:
            exact |= {"alpha": stepsize.alpha, "h": stepsize.h}
        if "m" in self.statements.theorem.constants:
            scope = self.statements.theorem.at(BALL, **exact)
            cases |= {"D": scope["D"], "m": scope["m"] if stepsize else self.stages or 1}
        return {name: BALL.number(value) for name, value in exact.items()} | cases

    @cached_property
    def _smoothing(self) -> Callable[[float], dict[str, Any]]:
        @cache
        def constants(r: float) -> dict[str, Any]:
            found = self.instance.smoothing(1 + BALL.exp(BALL.number(r)) if r else 2)
            return {name: BALL.number(value) for name, value in found.items()}

        return constants

    @cached_property
    def starts(self) -> list[Point]:
        """One for each of a few smoothing norms, the least h_min first: r can have two local optima."""
        guess, (alpha, h) = self.instance.free_start, self.instance.first_stepsize
        common = {"mu": 0.0, "e0": natural_log(guess) if guess else 0.0, "alpha": alpha, "h": h, "k": 0.0}
        highest = self.proof_box.get("r", (0.0, 0.0))[1]
        points = [{**common, "r": r} for r in sorted({min(r, highest) for r in (0.0, 1.5, 3.0, 6.0)})]
        return sorted(points, key=lambda point: log_of(self.scope(point).number("h_min")))

    @cached_property
    def proof_box(self) -> Box:
        instance, norm = self.instance, self.instance.given.norm
        box = {} if instance.best_mu else {"mu": (-25.0, 25.0)}
        if not norm.is_hilbert and (norm.p is None or norm.p > 2):
            box["r"] = (0.0, 40.0 if norm.p is None else min(40.0, natural_log(norm.p - 1)))
        if instance.free_start:
            guess = natural_log(instance.free_start)
            box["e0"] = (max(natural_log(instance.given.initial_error), guess - 100), guess + 100)
        return box

    def scope(self, point: Point) -> "Scope":
        instance, inputs = self.instance, dict(self._fixed)
        exp = {name: BALL.exp(BALL.number(value)) for name, value in point.items()}
        gap = 1 - inputs["gamma"]
        if self.stepsize is None:
            inputs["alpha"] = (1 + exp["alpha"]) / gap
            if instance.growth > 0 and self.stages is None:
                inputs["m"] = (2 * inputs["alpha"] * BALL.number(inputs["D"]) + 1).mid().max(2)
        inputs |= self._smoothing(point["r"])
        inputs["mu"] = instance.best_mu or self._mu(inputs, exp["mu"])
        if instance.free_start:
            inputs["e0"] = exp["e0"]
        scope = self.statements.theorem.at(BALL, **inputs)
        if self.stepsize is None:
            scope["h"] = scope["h_min"] * exp["h"]
        if self.steps is None:
            scope["k"] = scope["K"] = scope["h"] * BALL.exp(BALL.number(point["k"] * self.scale))
        if self.promise.horizon is not None:
            scope["H"] = scope["H"].max(scope["K"])
        return scope

    def _mu(self, inputs: Mapping[str, Any], distance: Any) -> Any:
        """1 / (mu l_cs^2) is set above the least value that leaves the drift large enough for alpha."""
        most = 1 - 1 / inputs["alpha"] if self.z == 1 else 1
        gamma2, lower2 = inputs["gamma"] * inputs["gamma"], inputs["l_cs"] ** 2
        spread = gamma2 * (inputs["u_cs"] ** 2 / lower2 - 1) / (most * most - gamma2)
        return 1 / (lower2 * ((spread - 1).max(0) + distance * (1 + spread)))

    def log_bound(self, scope: "Scope") -> float:
        try:
            return min(_FAR, max(-_FAR, log_of(self.statements.least(scope)[0])))
        except OverflowError:
            return _FAR

    def choices(self, point: Point) -> dict[str, Fraction]:
        """The proof's parameters at this point, as short decimals."""
        scope, known = self.scope(point), self.instance.given.initial_error
        return {
            "mu": rounded(scope["mu"], CHOICE_DIGITS),
            "r": rounded(1 + scope["L"], CHOICE_DIGITS),
            "e0": max(known, rounded(scope["e0"], CHOICE_DIGITS)) if self.instance.free_start else known,
        }

    def room(self, scope: "Scope") -> float:
        """log(h / h_min): the condition holds where this is positive."""
        return max(-_FAR, log_of(scope.number("h") / scope.number("h_min")))

    def roomiest(self) -> Point:
        """The proof's parameters that admit the least h."""
        box = {name: limits for name, limits in self.proof_box.items() if name != "e0"}

        def measure(point: Point) -> tuple[float, float]:
            return -self.room(self.scope(point)), 1.0

        return min((minimise(measure, start, box) for start in self.starts), key=measure)

    def best_proof(self) -> Point | None:
        """The proof's parameters for the given stepsize and steps; None if none meet the condition."""
        admissible = []
        scale = float(min(self._fixed.get("m", 1), 10**9))

        def measure(point: Point) -> tuple[float, float]:
            scope = self.scope(point)
            value, room = self.log_bound(scope) / scale, self.room(scope)
            if room > _ROOM:
                admissible.append((value, point))
            return value, room - _AIMED_ROOM

        # The roomiest point is the last resort, as it often lies on the plateau of a huge mu.
        ended = self.room(self.scope(minimise(measure, self.starts[0], self.proof_box)))
        if ended <= _ROOM and self.room(self.scope(start := self.roomiest())) > _ROOM:
            minimise(measure, start, self.proof_box)
        return min(admissible, key=lambda entry: entry[0])[1] if admissible else None

    def best_stepsize(self, log_target: float | None) -> tuple["Landscape", Point]:
        """The coordinates with the least bound at `steps`, or with the fewest steps to the target."""
        if self.instance.growth <= 0:
            return self, self._descend(self.starts[0], log_target)[1]
        relaxed = replace(self, scale=float(2 + 2 * self.instance.growth / self.instance.gap))
        point = relaxed._descend(self.starts[0], log_target)[1]
        below = math.floor(float(relaxed.scope(point)["m"]) + 1e-6)
        options = [replace(relaxed, stages=stages) for stages in (below, below + 1)]
        options = [option for option in options if option.largest_alpha * self.instance.gap > 1]
        results = [(*option._descend(point, log_target), option) for option in options]
        _, point, best = min(results, key=lambda result: result[0])
        return best, point

    @property
    def largest_alpha(self) -> Any:
        """The largest alpha with this many stages."""
        return math.inf if self.stages is None else (self.stages - 1) / (2 * self.instance.growth)

    def _descend(self, start: Point, log_target: float | None) -> tuple[float, Point]:
        highest = (
            14.0
            if self.stages is None
            else min(14.0, natural_log(self.largest_alpha * self.instance.gap - 1))
        )
        box = {**self.proof_box, "alpha": (min(-14.0, highest - 1), highest), "h": (1e-4, 1e5)}
        start = {**start, "alpha": min(start["alpha"], highest)}

        def measure(point: Point) -> tuple[float, float]:
            scope = self.scope(point)
            # Without it, alpha and h would drift upwards wherever they hardly matter.
            thrift = _THRIFT * (math.log1p(math.exp(point["alpha"])) + math.log1p(point["h"]))
            if log_target is None:
                return (self.log_bound(scope) + thrift) / self.scale, 1.0
            return (log_of(scope["K"]) + thrift) / self.scale, (
                log_target - self.log_bound(scope)
            ) / self.scale

        if log_target is not None:
            start = self._on_target(start, lambda point: measure(point)[1])
            box["k"] = (-30 / self.scale, 2 * start["k"] + 30)
        found = minimise(measure, start, box)
        if log_target is not None:
            found = self._on_target(found, lambda point: measure(point)[1])
        return min(((measure(point)[0], point) for point in (found, start)), key=lambda entry: entry[0])

    @staticmethod
    def _on_target(point: Point, surplus: Callable[[Point], float]) -> Point:
        """The point with "k" raised until the target is met: late on, a bound falls about like 1/k."""
        for attempt in range(60):
            if (shortfall := -surplus(point)) < 1e-5:
                break
            point = {**point, "k": point["k"] + shortfall * 1.3 ** (attempt + 1)}
        return point
