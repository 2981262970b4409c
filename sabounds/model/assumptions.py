"""The paper's two noise classes for x_{k+1} = x_k + a_k (F(x_k, Y_k) - x_k).

In both, the noise F - Fbar has conditional mean zero, Fbar contracts in `norm`, and `initial_error`
bounds |x_0 - x*|.
"""

from dataclasses import dataclass
from fractions import Fraction

from sabounds.model.norm import Norm


@dataclass(frozen=True, kw_only=True)
class AdditiveNoise:
    """Assumption 2.4: `noise` is the sub-Gaussian scale sigma-bar or, if `bounded`, an almost-sure bound.

    `noise_dimension` is c_d; None stands for the value that `noise` implies in this norm.
    """

    norm: Norm
    contraction: Fraction
    noise: Fraction
    initial_error: Fraction
    bounded: bool = False
    noise_dimension: Fraction | None = None


@dataclass(frozen=True, kw_only=True)
class MultiplicativeNoise:
    """Assumption 2.3: |F - Fbar| <= noise (1 + |x|) almost surely, and |x*| <= solution_norm."""

    norm: Norm
    contraction: Fraction
    noise: Fraction
    initial_error: Fraction
    solution_norm: Fraction
