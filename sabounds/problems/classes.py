"""Problems given by constants alone. An answer covers every problem with those constants."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.errors import InputError
from sabounds.model.inputs import flag, real
from sabounds.model.norm import Norm
from sabounds.model.view import View
from sabounds.numeric.exact import Real
from sabounds.numeric.text import short_text
from sabounds.problems.base import Coverage, ErrorRange, Problem


class ClassProblem(Problem):
    """A problem that states the paper's assumptions directly."""

    is_widened = False
    """Whether `view` is a larger class than the one declared, so that its lower bounds do not carry over."""

    @property
    @abstractmethod
    def view(self) -> View[AdditiveNoise] | View[MultiplicativeNoise]: ...

    @property
    def covers(self) -> Coverage:
        return "class"

    @property
    def error_norm(self) -> Norm:
        return self.view.assumptions.norm

    @property
    def start_error(self) -> Fraction:
        return self.view.assumptions.initial_error

    @property
    def error_range(self) -> ErrorRange | None:
        # |e'| <= (1 - a pull) |e| + a push, a convex mix of |e| and push / pull while a <= 1.
        given = self.view.assumptions
        pull, push = 1 - given.contraction, given.noise
        if isinstance(given, MultiplicativeNoise):
            pull, push = pull - given.noise, push * (1 + given.solution_norm)
        elif push and not given.bounded:
            return None
        if pull <= 0:
            return None
        return ErrorRange(max(given.initial_error, push / pull), self.view.rate_scale)

    def protocol(self) -> str:
        return (
            "x += rate(k) (F(x, Y) - x) for k = 0, 1, ...; one sample of F per step, unbiased given the "
            "past; the answer is about the last iterate"
        )


class _StatedAssumptions(ClassProblem):
    assumptions: AdditiveNoise | MultiplicativeNoise

    def eased(self, factor: Fraction) -> Mapping[str, Problem]:
        given = self.assumptions
        changes: dict[str, dict[str, Any]] = {
            name: {name: getattr(given, name) / factor}
            for name in ("noise", "initial_error", "solution_norm")
            if getattr(given, name, 0)
        }
        if (contraction := 1 - factor * (1 - given.contraction)) >= 0:
            changes["1 - contraction"] = {"contraction": contraction}
        return {name: _with(self, assumptions=replace(given, **new)) for name, new in changes.items()}


def _with(problem: Problem, **changes: object) -> Problem:
    changed = copy(problem)
    vars(changed).update(changes)
    return changed


def _show(value: Fraction) -> str:
    return short_text(value, 17)


def _additive_noise(noise: Fraction, bounded: bool) -> str:
    return f"of size at most {_show(noise)}" if bounded else f"that is sub-Gaussian with scale {_show(noise)}"


@dataclass(frozen=True, init=False)
class Additive(_StatedAssumptions):
    """Contractive stochastic approximation whose noise does not grow with the iterate (Assumption 2.4).

    Parameters
    ----------
    norm, dimension, weights
        The norm of diag(weights) x in which the mean operator contracts: "l2", "linf", "l1", "l3", ...
    contraction
        Its factor gamma, in [0, 1).
    noise
        A sub-Gaussian scale (sigma-bar), not a standard deviation; if `bounded`, an almost-sure bound.
    noise_dimension
        The paper's c_d; by default what `noise` implies.
    initial_error
        An upper bound on |x_0 - x*|.
    """

    kind = "additive"
    assumptions: AdditiveNoise

    def __init__(
        self,
        *,
        contraction: Real,
        noise: Real,
        initial_error: Real,
        norm: str = "l2",
        dimension: Real | None = None,
        weights: Iterable[Real] | None = None,
        bounded: bool = False,
        noise_dimension: Real | None = None,
    ) -> None:
        c_d = None if noise_dimension is None else real("noise_dimension", noise_dimension, above=0)
        assumptions = AdditiveNoise(
            norm=Norm.parse(norm, dimension, weights),
            contraction=real("contraction", contraction, at_least=0, below=1),
            noise=real("noise", noise, at_least=0),
            initial_error=real("initial_error", initial_error, at_least=0),
            bounded=flag("bounded", bounded),
            noise_dimension=c_d,
        )
        object.__setattr__(self, "assumptions", assumptions)

    @property
    def view(self) -> View[AdditiveNoise]:
        return View(self.assumptions)

    def assumes(self) -> str:
        given = self.assumptions
        return (
            f"unbiased noise {_additive_noise(given.noise, given.bounded)}; "
            f"contraction {_show(given.contraction)}; a start within {_show(given.initial_error)}"
        )


@dataclass(frozen=True, init=False)
class Multiplicative(_StatedAssumptions):
    """Contractive stochastic approximation with noise of size at most noise (1 + |x|) (Assumption 2.3).

    The other parameters are those of `Additive`.

    Parameters
    ----------
    noise
        sigma. The bound must hold almost surely: Gaussian noise does not qualify.
    lipschitz, offset
        In place of `noise`: every F(., y) is `lipschitz`-Lipschitz and |F(0, y)| <= offset
        (Assumption 2.3'). Then sigma is twice the larger of them (erratum A10).
    solution_norm
        An upper bound on |x*|.
    bounded
        Must be true; it is there so that unbounded noise is refused by name.
    """

    kind = "multiplicative"
    assumptions: MultiplicativeNoise
    is_widened: bool

    def __init__(
        self,
        *,
        contraction: Real,
        initial_error: Real,
        solution_norm: Real,
        noise: Real | None = None,
        lipschitz: Real | None = None,
        offset: Real | None = None,
        norm: str = "l2",
        dimension: Real | None = None,
        weights: Iterable[Real] | None = None,
        bounded: bool = True,
    ) -> None:
        if not flag("bounded", bounded) or str(noise).lower() in ("inf", "infinity", "gaussian", "normal"):
            raise InputError(
                "unbounded multiplicative noise, such as a Gaussian matrix, has no tail bound here: "
                "clip it and give its almost-sure size as noise"
            )
        if noise is not None and lipschitz is None and offset is None:
            sigma = real("noise", noise, at_least=0)
        elif noise is None and lipschitz is not None and offset is not None:
            sigma = 2 * max(real("lipschitz", lipschitz, at_least=0), real("offset", offset, at_least=0))
        else:
            raise InputError("give either noise, or both lipschitz and offset")
        assumptions = MultiplicativeNoise(
            norm=Norm.parse(norm, dimension, weights),
            contraction=real("contraction", contraction, at_least=0, below=1),
            noise=sigma,
            initial_error=real("initial_error", initial_error, at_least=0),
            solution_norm=real("solution_norm", solution_norm, at_least=0),
        )
        object.__setattr__(self, "is_widened", noise is None)
        object.__setattr__(self, "assumptions", assumptions)

    @property
    def view(self) -> View[MultiplicativeNoise]:
        return View(self.assumptions)

    def assumes(self) -> str:
        given = self.assumptions
        return (
            f"unbiased noise of size at most {_show(given.noise)} (1 + |x|); "
            f"contraction {_show(given.contraction)}; a start within {_show(given.initial_error)}; "
            f"|x*| at most {_show(given.solution_norm)}"
        )


@dataclass(frozen=True, init=False)
class SGD(ClassProblem):
    """Stochastic gradient descent on a smooth, strongly convex function.

    With beta = 2 / (smoothness + strong_convexity), x - beta grad f(x) contracts in l2 by
    (smoothness - strong_convexity) / (smoothness + strong_convexity). Answers are in the user's own
    learning rate, which may be as large as beta.

    Parameters
    ----------
    noise
        The sub-Gaussian scale of the gradient's error in each direction; if `bounded`, an almost-sure
        bound on its l2 norm.
    initial_error
        An upper bound on the l2 distance from the start to the minimiser.
    """

    kind = "sgd"
    strong_convexity: Fraction
    smoothness: Fraction
    dimension: int
    noise: Fraction
    initial_error: Fraction
    bounded: bool

    def __init__(
        self,
        *,
        strong_convexity: Real,
        smoothness: Real,
        dimension: Real,
        noise: Real,
        initial_error: Real,
        bounded: bool = False,
    ) -> None:
        convexity = real("strong_convexity", strong_convexity, above=0)
        vars(self).update(
            strong_convexity=convexity,
            smoothness=real("smoothness (never below strong_convexity)", smoothness, at_least=convexity),
            dimension=Norm.parse("l2", dimension).dimension,
            noise=real("noise", noise, at_least=0),
            initial_error=real("initial_error", initial_error, at_least=0),
            bounded=flag("bounded", bounded),
        )

    @property
    def view(self) -> View[AdditiveNoise]:
        beta = 2 / (self.smoothness + self.strong_convexity)
        assumptions = AdditiveNoise(
            norm=Norm.l2(self.dimension),
            contraction=1 - beta * self.strong_convexity,
            noise=beta * self.noise,
            initial_error=self.initial_error,
            bounded=self.bounded,
        )
        return View(assumptions, rate_scale=beta)

    def eased(self, factor: Fraction) -> Mapping[str, Problem]:
        convexity = self.strong_convexity * factor
        return {
            "strong_convexity": _with(
                self, strong_convexity=convexity, smoothness=max(convexity, self.smoothness)
            ),
            "noise": _with(self, noise=self.noise / factor),
            "initial_error": _with(self, initial_error=self.initial_error / factor),
        }

    def assumes(self) -> str:
        return (
            f"a {_show(self.strong_convexity)}-strongly convex, {_show(self.smoothness)}-smooth objective; "
            f"unbiased gradients with noise {_additive_noise(self.noise, self.bounded)}; "
            f"a start within {_show(self.initial_error)}"
        )

    def protocol(self) -> str:
        return (
            "x -= rate(k) g for k = 0, 1, ...; one stochastic gradient g per step, unbiased given the past; "
            "the answer is about the last iterate, without momentum or averaging"
        )
