"""Assumptions for moment bounds on x_{k+1} = x_k + a_k U_k, with rates a_k <= 1.

The direction U_k depends on a Markov chain that may start anywhere; independent samples are the chain with
one state. The norm is the largest of the norms of some components. Each pair (offset, slope) bounds the size
of something by offset + slope |e_k| on every path. docs/proofs/mean-square.md states the assumptions in full.
"""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Spread:
    """The size of component i of the martingale increment, given the past up to `lag` steps earlier.

    Its root mean square is at most sqrt(D_i) (offset + slope |e| + slip Delta), where e is the error at
    that time and Delta bounds how far the iterate has moved since.
    """

    lag: int
    offset: Fraction
    slope: Fraction
    slip: Fraction


@dataclass(frozen=True)
class Mixing:
    """Pairs (t, a bound on tv(t)), and the pair that bounds N(x, y), which is `slope`-Lipschitz in x."""

    distances: tuple[tuple[int, Fraction], ...]
    offset: Fraction
    slope: Fraction


@dataclass(frozen=True, kw_only=True)
class MomentAssumptions:
    """The constants of the moment recursions. The defaults are those of independent samples in l2."""

    components: int = 1
    """N: the norm is the largest of this many components' norms."""
    lower_ratio: Fraction = Fraction(1)
    """l: least ratio of the norm to its smooth version."""
    upper_ratio: Fraction = Fraction(1)
    """u: largest ratio of the norm to its smooth version."""
    smoothness: Fraction = Fraction(1)
    """S: smoothness of the smooth norm's square."""
    slowest: Fraction
    """Least speed D_i at which a component moves to its target."""
    fastest: Fraction
    """Largest speed D_i, at most 1."""
    contraction: Fraction
    """g: a component's target is at most g times the error."""
    curvature: Fraction = Fraction(0)
    """K: a mean step of size a may add K a^2 to the square."""
    drift_slope: Fraction
    """L: norm of the linear part of the mean step."""
    initial_error: Fraction
    """Distance from the start to the fixed point."""
    cap: Fraction | None = None
    """Almost-sure bound on the error, if there is one."""
    growth: Fraction
    """On every path the error grows by at most a (d0 + growth |e|) a step."""
    step_offset: Fraction
    """d0: largest update direction at the fixed point."""
    step_slope: Fraction
    """d1: growth of the update direction, and of its mean, with the error."""
    jump_offset: Fraction
    """m0: largest martingale increment at the fixed point."""
    jump_slope: Fraction
    """m1: growth of the martingale increment with the error."""
    poisson_offset: Fraction = Fraction(0)
    """h0: the Poisson solution at the fixed point."""
    poisson_slope: Fraction = Fraction(0)
    """h1: Lipschitz constant of the Poisson solution."""
    spreads: tuple[Spread, ...] = ()
    mixing: Mixing | None = None
    """For the mixing-time bound, which needs a single component."""
    gives_tails: bool = False
    """Whether a tail bound from moments is worth trying: false where exponential bounds always win."""
    remarks: tuple[str, ...] = ()
    """What an answer should say about its own slack."""

    @property
    def is_at_rest(self) -> bool:
        """Whether the iterate starts at the fixed point, and nothing moves it from there."""
        return self.initial_error == self.step_offset == 0

    def __post_init__(self) -> None:
        if self.curvature and self.contraction:
            raise ValueError("the recursion allows a curvature or a target, but not both")
