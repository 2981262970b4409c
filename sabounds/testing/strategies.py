"""Hypothesis strategies for problems and their parts.

Everything is built from a few small whole numbers, so a failing example shrinks to one that reads easily.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import choice, whole
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.mdp_assembly import from_outcomes
from sabounds.model.norm import Norm
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log, rounded
from sabounds.planning.bound import bound
from sabounds.planning.plan import plan
from sabounds.problems.arrays import Floats
from sabounds.problems.base import Problem
from sabounds.problems.classes import Additive, ClassProblem, Multiplicative
from sabounds.problems.linear import Linear
from sabounds.problems.q_learning import QLearning
from sabounds.problems.td import TD
from sabounds.simulation import Operator

try:
    from hypothesis import currently_in_test_context, note
    from hypothesis import strategies as st
except ImportError:
    raise ImportError("the strategies need Hypothesis: pip install hypothesis") from None

NoiseKind: TypeAlias = Literal["bounded", "gaussian", "multiplicative"]

_MAX_SIZE = 12
"""Hypothesis caps the number of choices in one example."""
_FACTORS = st.sampled_from([0.5, 0.9, 0.0, 0.99])
_SMALL = st.integers(-3, 3)
_WEIGHTS = st.sampled_from([0, 1, 2, 9])


def _size(name: str, most: int) -> st.SearchStrategy[int]:
    return st.integers(1, whole(name, most, at_least=1, at_most=_MAX_SIZE))


def _array(draw: st.DrawFn, *shape: int, of: st.SearchStrategy[int] = _SMALL) -> Floats:
    return np.array([draw(of) for _ in range(int(np.prod(shape)))], dtype=float).reshape(shape)


def _given(draw: st.DrawFn, value: Any, default: st.SearchStrategy[Any]) -> Any:
    """An argument may be a value, a strategy, or None for the default strategy."""
    return draw(default) if value is None else draw(value) if isinstance(value, st.SearchStrategy) else value


@st.composite
def norms(draw: st.DrawFn, max_dimension: int = 4) -> Norm:
    """Norms, weighted or not. They shrink to l2 on one coordinate."""
    name, dimension = (
        draw(st.sampled_from(["l2", "linf", "l1", "l3"])),
        draw(_size("max_dimension", max_dimension)),
    )
    weights = st.lists(st.integers(1, 4), min_size=dimension, max_size=dimension)
    return Norm.parse(name, dimension, draw(st.none() | weights))


@dataclass(frozen=True, eq=False)
class Contraction:
    """The map x -> solution + matrix (x - solution), on rows. It contracts by `factor` in `norm`."""

    norm: Norm
    factor: float
    matrix: Floats
    solution: Floats

    def __call__(self, x: Floats) -> Floats:
        return self.solution + (x - self.solution) @ self.matrix.T


@st.composite
def contractions(draw: st.DrawFn, norm: Any = None) -> Contraction:
    """Affine contractions. They shrink to x -> x / 2."""
    norm, factor = _given(draw, norm, norms()), draw(_FACTORS)
    size = norm.dimension
    shape = np.eye(size) + _array(draw, size, size)
    # By the Riesz-Thorin theorem, the row and column sums bound the operator norm in every l_p.
    shape *= factor / max(abs(shape).sum(axis=0).max(), abs(shape).sum(axis=1).max(), 1)
    weights = np.array(norm.weights or [1] * size, dtype=float)
    return Contraction(norm, factor, shape * weights / weights[:, None], _array(draw, size))


@dataclass(frozen=True, eq=False)
class Noise:
    """A random row of `directions`, of norm at most `size`, times a fair sign or a standard normal.

    Multiplicative noise has a sign, and is also multiplied by 1 + |x|.
    """

    norm: Norm
    kind: NoiseKind
    size: float
    directions: Floats

    def __call__(self, x: Floats, rng: np.random.Generator) -> Floats:
        """One sample for each row of x."""
        count = len(x)
        factors = rng.normal(size=count) if self.kind == "gaussian" else rng.choice([-1.0, 1.0], count)
        if self.kind == "multiplicative":
            factors *= 1 + self.norm(x)
        return factors[:, None] * rng.choice(self.directions, count)


@st.composite
def noises(draw: st.DrawFn, norm: Any = None, kind: Any = None) -> Noise:
    """Unbiased noise: "bounded", "gaussian" or "multiplicative". It shrinks to +-1 on one coordinate."""
    norm, kinds = _given(draw, norm, norms()), get_args(NoiseKind)
    kind, size = (
        choice("kind", _given(draw, kind, st.sampled_from(kinds)), kinds),
        draw(st.sampled_from([1, 0.1, 0, 2])),
    )
    count = draw(st.integers(1, 3))
    directions = np.eye(count, norm.dimension) + _array(draw, count, norm.dimension)
    return Noise(norm, kind, size, size * directions / (norm(directions).max() or 1))


@st.composite
def operators(draw: st.DrawFn, norm: Any = None, kind: Any = None) -> tuple[Operator, ClassProblem]:
    """Pairs of a noisy contraction and a class of problems that holds it."""
    mean = draw(contractions(norm))
    noise, space = draw(noises(mean.norm, kind)), mean.norm
    start = mean.solution + 1 + abs(_array(draw, space.dimension))
    constants: dict[str, Any] = {
        "norm": space.name,
        "dimension": space.dimension,
        "weights": space.weights,
        "contraction": mean.factor,
        "noise": noise.size,
        "initial_error": int(np.ceil(space(start - mean.solution))),
    }
    claim: ClassProblem = (
        Multiplicative(**constants, solution_norm=int(np.ceil(space(mean.solution))))
        if noise.kind == "multiplicative"
        else Additive(**constants, bounded=noise.kind == "bounded")
    )
    operator = Operator(
        _Sum(mean, noise), start=start, solution=mean.solution, norm=space.name, weights=space.weights
    )
    return operator, claim


@dataclass(frozen=True)
class _Sum:
    mean: Contraction
    noise: Noise

    def __call__(self, x: Floats, rng: np.random.Generator) -> Floats:
        return self.mean(x) + self.noise(x, rng)


@st.composite
def hurwitz_systems(draw: st.DrawFn, max_dimension: int = 3) -> Linear:
    """Linear problems whose mean matrix is Hurwitz, though an outcome need not be. They shrink to -x."""
    size = draw(_size("max_dimension", max_dimension))
    turn, drag, scale, wobble = (_array(draw, size, size) for _ in range(4))
    # A matrix is Hurwitz exactly if it is (skew - positive definite) times positive definite.
    mean = (turn - turn.T - np.eye(size) - drag @ drag.T) @ (np.eye(size) + scale @ scale.T)
    return _noted(
        Linear,
        matrices=np.array([mean + wobble, mean - wobble]).tolist(),
        vectors=_array(draw, 2, size).tolist(),
    )


@st.composite
def mdps(draw: st.DrawFn, max_states: int = 4, max_actions: int = 3, terminating: Any = None) -> MDP:
    """MDPs with ties, and rewards that depend on the next state. They shrink to one state and one action.

    Every policy reaches every state, without a period. If `terminating`, state 0 can end the episode.
    """
    states, actions = draw(_size("max_states", max_states)), draw(_size("max_actions", max_actions))
    can_end, rows = _given(draw, terminating, st.booleans()), []
    for state in range(states):
        for action in range(actions):
            weights = dict.fromkeys([(state + 1) % states, *([0, *[TERMINATES] * can_end] * (state == 0))], 1)
            others = st.tuples(st.integers(0, states - 1 + can_end), st.sampled_from([1, 2, 9]))
            for target, weight in draw(st.lists(others, max_size=2)):
                target = TERMINATES if target == states else target
                weights[target] = weights.get(target, 0) + weight
            total = sum(weights.values())
            rows += [
                (state, action, target, weight / total, draw(_SMALL)) for target, weight in weights.items()
            ]
    _note("(state, action, next state or -1 for the end, probability, reward)", rows)
    columns = [np.array(column) for column in zip(*rows, strict=True)]
    return from_outcomes(
        state=columns[0],
        action=columns[1],
        next_state=columns[2],
        probability=columns[3],
        reward=columns[4].astype(float),
        state_labels=np.arange(states),
        action_labels=np.arange(actions),
    )


@st.composite
def policies(draw: st.DrawFn, mdp: MDP, exploring: bool = True) -> Floats:
    """(states, actions) tables. They shrink to uniform. If `exploring`, every action has some chance."""
    weights = np.zeros((mdp.states, mdp.actions))
    weights[mdp.pair_state, mdp.pair_action] = _array(draw, mdp.pairs, of=_WEIGHTS)
    offered = np.zeros_like(weights)
    offered[mdp.pair_state, mdp.pair_action] = 1
    weights += offered * (exploring | (weights.sum(axis=1, keepdims=True) == 0))
    return weights / weights.sum(axis=1, keepdims=True)


@st.composite
def q_learning_problems(draw: st.DrawFn, mdp: Any = None, sampling: str = "uniform") -> QLearning:
    """Q-learning with a random discount and behaviour policy."""
    model = _given(draw, mdp, mdps())
    behavior = None if sampling == "synchronous" else draw(policies(model)).tolist()
    return _noted(QLearning, model, discount=draw(_FACTORS), behavior=behavior, sampling=sampling)


@st.composite
def td_problems(draw: st.DrawFn, mdp: Any = None, sampling: str = "stationary", tabular: bool = True) -> TD:
    """TD with a random discount and policy and, unless `tabular`, linearly independent features."""
    model, features = _given(draw, mdp, mdps()), None
    if not tabular:
        count = draw(st.integers(1, min(model.states, 3)))
        features = (np.eye(model.states, count) + np.tril(_array(draw, model.states, count), -1)).tolist()
    policy = draw(policies(model, exploring=False)).tolist()
    return _noted(TD, model, discount=draw(_FACTORS), policy=policy, features=features, sampling=sampling)


def stepsizes(problem: Problem | None = None, method: str = "best") -> st.SearchStrategy[Stepsize]:
    """Harmonic, constant and polynomial rates that start at 1 or below.

    With a problem, they lie around its tuned rate, and meet the conditions of a theorem of `method`.
    """
    if problem is None:
        return _around(Stepsize(alpha=1), 1)
    tuned = plan(
        problem,
        accuracy=(problem.start_error - problem.bias) / 10 + 2 * problem.bias or 1,
        delta=0.1,
        method=method,
    )

    def is_covered(stepsize: Stepsize) -> bool:
        try:
            answer = bound(problem, steps=tuned.samples, delta=0.1, stepsize=stepsize, method=method)
        except (ConditionError, UnreachableError):
            return False
        return not any(note.startswith("No theorem applies") for note in answer.notes)

    return _around(tuned.stepsize, tuned.samples or 1).filter(is_covered)


@st.composite
def _around(draw: st.DrawFn, base: Stepsize, steps: int) -> Stepsize:
    """Rates for a run of about `steps` that start no higher than the base, and fall no sooner."""
    later, lower = draw(st.integers(1, 8)), draw(st.integers(1, 8))
    power = draw(st.sampled_from([base.z, Fraction(1), Fraction(0), Fraction(3, 4)]))
    if power == base.z == 1:
        return Stepsize(alpha=base.alpha * later, h=base.h * later * lower)
    offset = (steps if base.is_constant else base.h) * later
    log_alpha = (
        natural_log(base.alpha / lower)
        + float(power) * natural_log(offset)
        - float(base.z) * natural_log(base.h)
    )
    return Stepsize(
        alpha=rounded(from_log(log_alpha, 9) * Fraction(9999, 10000), 3, "down"), h=offset, z=power
    )


def _noted(kind: Any, *arguments: Any, **keywords: Any) -> Any:
    """A problem, whose arguments appear in the report of a failure, since its own text omits the arrays."""
    _note(kind.__name__, keywords)
    return kind(*arguments, **keywords)


def _note(label: str, value: object) -> None:
    if currently_in_test_context():
        note(f"{label}: {value}")
