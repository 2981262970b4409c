"""What the problems of named algorithms share: a sampling protocol, a start, and assumptions to check."""

from abc import abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

from sabounds.model.chain import GeometricMixing
from sabounds.model.errors import InputError
from sabounds.model.inputs import choice, real
from sabounds.model.mdp import MDP
from sabounds.numeric.exact import Real
from sabounds.numeric.text import exact_text, short_text
from sabounds.problems.arrays import Floats
from sabounds.problems.base import Coverage, Problem
from sabounds.problems.rounding import EPSILON, above

Sampling: TypeAlias = Literal["uniform", "stationary", "synchronous", "trajectory"]

Dispatching: Any = object
"""A base for a class whose `__new__` picks a subclass. Without it, type checkers call that class abstract."""


class Algorithm(Problem):
    """A named algorithm. Constructors refuse malformed input; `check` refuses a failing assumption."""

    sampling: Sampling

    @property
    def independent(self) -> bool:
        """Whether the samples of different steps are independent, as the paper's theorems require."""
        return self.sampling != "trajectory"

    def check(self) -> None:
        """Raise ConditionError if an assumption fails that every bound needs."""

    @abstractmethod
    def describe_start(self) -> str: ...

    def __repr__(self) -> str:
        return f"<{self.kind} problem: {self.assumes()}>"


class KnownModel(Algorithm):
    """An algorithm on one model, whose solution is computed in floats with a bound on the residual."""

    start: Floats

    @property
    def covers(self) -> Coverage:
        return "model"

    @property
    def solution(self) -> Floats:
        return self.limit

    @property
    def limit(self) -> Floats:
        """The fixed point of the mean update, flat."""
        return self._solved[0]

    @property
    def solution_error(self) -> Fraction:
        """A bound on the distance from `limit` to the true fixed point, in the error norm."""
        return self._solved[1]

    @cached_property
    def start_to_limit(self) -> Fraction:
        """A bound on the distance from the start to the true fixed point."""
        self.check()
        return self._distance(self.start, self.limit) + self.solution_error

    @property
    def start_error(self) -> Fraction:
        return self.start_to_limit

    def _distance(self, first: Floats, second: Floats) -> Fraction:
        # Scaled first, so that the squares of a tiny difference do not vanish.
        scale = float(abs(first - second).max())
        if scale == 0:
            return Fraction(0)
        return above(scale * float(self.error_norm((first - second) / scale)), (first.size + 4) * EPSILON)

    @cached_property
    def _solved(self) -> tuple[Floats, Fraction]:
        return self._solve()

    @abstractmethod
    def _solve(self) -> tuple[Floats, Fraction]:
        """The fixed point and the bound on its error."""

    def describe_start(self) -> str:
        if (self.start == self.start[0]).all():
            return f"every entry starts at {self.start[0]:.12g}"
        return "the start is the given array"


class ModelFree(Algorithm):
    """An algorithm on every model with given constants."""

    reward_range: tuple[Fraction, Fraction]
    start: Fraction
    mixing: GeometricMixing | None

    @property
    def covers(self) -> Coverage:
        return "class"

    @property
    def mixing_constant(self) -> Fraction | None:
        return None if self.mixing is None else self.mixing.constant

    @property
    def mixing_rate(self) -> Fraction | None:
        return None if self.mixing is None else self.mixing.rate

    def describe_start(self) -> str:
        return f"every entry starts at {show(self.start)}"

    def describe_rewards(self) -> str:
        low, high = self.reward_range
        return f"rewards in [{show(low)}, {show(high)}], which may be random, and episodes that may end"

    def describe_mixing(self) -> str:
        if self.mixing is None:
            return ""
        distance = f"{show(self.mixing.constant)} * {show(self.mixing.rate)}^t"
        return f"; the states mix within {distance} in total variation"


def read_sampling(value: object, refused: Mapping[Sampling, str]) -> Sampling:
    """The protocol that `value` names. `refused` says why the others do not fit the algorithm."""
    options: tuple[Sampling, ...] = get_args(Sampling)
    sampling = choice("sampling", value, options)
    if sampling in refused:
        offered = " or ".join(repr(option) for option in options if option not in refused)
        raise InputError(f"sampling {sampling!r} is not covered here: {refused[sampling]}; use {offered}")
    return sampling


def read_discount(value: Real | None, mdp: MDP | None) -> Fraction:
    """`value`, or else the discount that came with the MDP."""
    given = mdp.discount if value is None and mdp is not None else value
    if given is None:
        raise InputError("discount is missing: give a number that is at least 0 and below 1")
    return real("discount", given, at_least=0, below=1)


def read_least_share(name: str, value: object, most: Fraction, formula: str) -> Fraction:
    """A lower bound on shares of a whole, so at most their mean `most`, which a double may round up."""
    share = real(name, value, above=0)
    if share > most * (1 + Fraction(1, 10**12)):
        raise InputError(f"{name} is {show(share)}, but cannot exceed {formula} = {show(most)}")
    return min(share, most)


def read_reward_range(value: object) -> tuple[Fraction, Fraction]:
    ends: Any = () if isinstance(value, str) else value
    try:
        lowest, highest = ends
    except (TypeError, ValueError):
        raise InputError("reward_range must be two numbers, [lowest, highest]") from None
    low = real("the lowest reward of reward_range", lowest)
    return low, real("the highest reward of reward_range", highest, at_least=low)


def read_mixing(sampling: Sampling, constant: Real | None, rate: Real | None) -> GeometricMixing | None:
    """The mixing constants, which a model-free trajectory needs and no other protocol takes."""
    if sampling != "trajectory":
        refuse_unused(f"with sampling {sampling!r}", mixing_constant=constant, mixing_rate=rate)
        return None
    if constant is None or rate is None:
        raise InputError(
            "a trajectory without a model needs mixing_constant C and mixing_rate rho: after t steps the "
            "law of the state is within C rho^t of the stationary law in total variation"
        )
    return GeometricMixing(constant=constant, rate=rate)


def refuse_unused(reason: str, **keywords: object) -> None:
    """Refuse the first keyword that was given, since ignoring it would answer another question."""
    for name, value in keywords.items():
        if value is not None:
            raise InputError(f"{name} has no meaning {reason}: remove it")


def require_given(reason: str, **keywords: object) -> None:
    if missing := [name for name, value in keywords.items() if value is None]:
        raise InputError(f"{missing[0]} is missing: {reason}, give {', '.join(keywords)}")


def show(value: Fraction) -> str:
    """A user's number in full, or a ratio if it has no short decimal."""
    text = exact_text(value)
    return text if len(text) <= 24 else short_text(value, 17)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
