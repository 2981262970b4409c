"""What is derived for the paper's theorems, and the further views that mild multiplicative noise allows."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.view import Family, View
from sabounds.problems.derived import Derived

CORRECTED: frozenset[Family] = frozenset({"paper"})
PRINTED: frozenset[Family] = frozenset({"paper-printed"})


@dataclass(frozen=True)
class Derivation:
    """The views hold for independent samples. `printed_fault` says why none is as printed."""

    constants: tuple[Derived, ...]
    views: tuple[View[Any], ...]
    printed_fault: str | None = None


def contraction_constants(gamma: Fraction, origin: str) -> tuple[Derived, ...]:
    return Derived("contraction", gamma, origin), Derived("gap", 1 - gamma, "1 - contraction")


def growth_constant(given: MultiplicativeNoise) -> Derived:
    origin = "noise + contraction - 1; where it is positive the worst path grows like a power of k"
    return Derived("D", given.noise + given.contraction - 1, origin)


def bounded_noise(view: View[MultiplicativeNoise], size: Fraction) -> View[Any]:
    """The same problem under Theorem 2.3, if the noise never exceeds `size`."""
    given = view.assumptions
    bounded: Any = AdditiveNoise(
        norm=given.norm,
        contraction=given.contraction,
        noise=size,
        initial_error=given.initial_error,
        bounded=True,
    )
    return replace(view, assumptions=bounded, families=view.families - {"sharp"})


def mild_noise_views(view: View[MultiplicativeNoise]) -> tuple[View[Any], ...]:
    """If D < 0 the iterates are bounded, and so is the noise. Near D = 0 it pays to overstate the noise."""
    given = view.assumptions
    gap, reach = 1 - given.contraction, 1 + given.solution_norm
    if given.noise >= gap:
        return ()
    farthest = max(given.initial_error, given.noise * reach / (gap - given.noise))
    bounded = bounded_noise(view, given.noise * (reach + farthest))
    if given.noise < gap * Fraction(9, 10) or "paper" not in view.families:
        return (bounded,)
    return bounded, replace(view, assumptions=replace(given, noise=gap), families=CORRECTED)
