"""The norms in which errors are measured: l_p and sup, weighted or not, and sqrt(x'Px)."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.numeric.exact import Real
from sabounds.numeric.text import exact_text

MAX_DIMENSION = 10**18

_ALIASES = {"sup": "linf", "max": "linf", "inf": "linf", "linfinity": "linf", "euclidean": "l2"}


@dataclass(frozen=True)
class Norm:
    """The l_p norm of diag(weights) x on R^dimension; `p` is None for the sup norm.

    A P-norm is the l2 norm after a change of coordinates, so bounds treat it as `Norm.l2(d)`.
    """

    p: Fraction | None
    dimension: int
    weights: tuple[Fraction, ...] | None = None

    @classmethod
    def l2(cls, dimension: int) -> "Norm":
        return cls(Fraction(2), dimension)

    @classmethod
    def sup(cls, dimension: int) -> "Norm":
        return cls(None, dimension)

    @classmethod
    def parse(cls, name: str, dimension: Real | None = None, weights: Iterable[Real] | None = None) -> "Norm":
        """Read `l2`, `linf`, `l1`, `l3`, ... The dimension may be left to the weights."""
        scales = None if weights is None else _weights(weights)
        if dimension is None and scales is None:
            raise InputError("dimension is missing: give the number of coordinates")
        size = whole("dimension", len(scales or ()) if dimension is None else dimension,
                     at_least=1, at_most=MAX_DIMENSION)  # fmt: skip
        if scales is not None and len(scales) != size:
            raise InputError(f"weights has {len(scales)} entries, but dimension is {size}: give one each")
        word = str(name).strip().lower().replace("_", "").replace("-", "")
        word = _ALIASES.get(word, word)
        if word == "linf":
            return cls(None, size, scales)
        if not (word.startswith("l") and word[1:2].isdigit()):
            raise InputError(f"unknown norm {str(name)[:40]!r}: use l2, linf, l1, or lP for any P >= 1")
        return cls(real("the norm's exponent", word[1:], at_least=1), size, scales)

    @property
    def name(self) -> str:
        return "linf" if self.p is None else f"l{exact_text(self.p)}"

    @property
    def is_hilbert(self) -> bool:
        """Whether the norm comes from an inner product. In one dimension every norm does."""
        return self.p == 2 or self.dimension == 1

    def __call__(self, x: ArrayLike) -> NDArray[np.float64]:
        """The norm along the last axis."""
        scaled = np.asarray(x, dtype=float)
        if self.weights is not None:
            scaled = scaled * np.array(self.weights, dtype=float)
        return np.linalg.norm(scaled, ord=np.inf if self.p is None else float(self.p), axis=-1)

    def __str__(self) -> str:
        return ("weighted " if self.weights else "") + ("sup-norm" if self.p is None else self.name)


def _weights(weights: Iterable[Real]) -> tuple[Fraction, ...]:
    if isinstance(weights, str) or not isinstance(weights, Iterable):
        raise InputError("weights must be a list of positive numbers, one per coordinate")
    return tuple(real(f"weights[{index}]", weight, above=0) for index, weight in enumerate(weights))
