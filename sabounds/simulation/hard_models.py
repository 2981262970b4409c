"""A hard MDP in each model-free class. docs/simulation.md shows that it is in the class.

Every pair stays in its state or ends the episode, as in the lower bound of Azar, Munos and Kappen. All
actions tie, and all pairs but one are as rare as the class allows.
"""

from fractions import Fraction

import numpy as np

from sabounds.model.inputs import whole
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.problems.linear_sa import MAX_LINEAR_DIMENSION
from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
from sabounds.problems.td import KnownTD, ModelFreeTD
from sabounds.simulation.dynamics import Reals, check_dimension, double


def hard_q_learning(problem: ModelFreeQLearning) -> tuple[KnownQLearning, str]:
    """The member, and its description."""
    least = Fraction(1, problem.pairs) if problem.sampling == "synchronous" else problem.min_probability
    law = _lopsided(least, problem.pairs).reshape(problem.states, problem.actions)
    mdp, text = _staying(problem, law.sum(axis=1), problem.actions)
    member = KnownQLearning(
        mdp,
        discount=problem.discount,
        sampling=_sampling(problem),
        behavior=None if problem.sampling == "synchronous" else law / law.sum(axis=1, keepdims=True),
        start=double("start", problem.start),
    )
    return member, f"Q-learning where each pair {text}"


def hard_td(problem: ModelFreeTD) -> tuple[KnownTD, str]:
    """The same with one state for each feature."""
    size, features = problem.dimension, None
    mdp, text = _staying(problem, _lopsided(problem.min_eigenvalue / problem.feature_norm**2, size), 1)
    if problem.feature_norm != 1:
        whole("dimension (to simulate a feature_norm other than 1)", size, at_most=MAX_LINEAR_DIMENSION)
        features = double("feature_norm", problem.feature_norm) * np.eye(size)
    member = KnownTD(
        mdp,
        discount=problem.discount,
        features=features,
        sampling=_sampling(problem),
        start=double("start", problem.start),
    )
    return member, f"TD with one feature per state, where each state {text}"


def _sampling(problem: ModelFreeQLearning | ModelFreeTD) -> str:
    return "stationary" if problem.sampling == "uniform" else problem.sampling


def _lopsided(least: Fraction, count: int) -> Reals:
    law = np.full(check_dimension(count), double("the least probability", least))
    law[-1] = float(1 - least * (count - 1))
    return law


def _staying(problem: ModelFreeQLearning | ModelFreeTD, restart: Reals, actions: int) -> tuple[MDP, str]:
    """`restart` is also the stationary law, and after t steps the state is within stay^t of it."""
    discount, states, pairs = problem.discount, restart.size, restart.size * actions
    stay = (4 * discount - 1) / (3 * discount) if discount > Fraction(2, 5) else Fraction(1, 2)
    if problem.mixing is not None:
        stay = min(stay, problem.mixing.rate * min(problem.mixing.constant, Fraction(1)))
    near, far = sorted(problem.reward_range, key=lambda reward: abs(reward / (1 - discount) - problem.start))
    last, each = double("a reward", near), double("a reward", far)
    own = np.repeat(np.arange(states, dtype=np.int32), actions)
    ends = np.full(pairs, TERMINATES, np.int32)
    chance = min(float(stay), 1 - 2.0**-53) if stay else 0.5
    mdp = MDP(
        pair_start=np.arange(0, pairs + 1, actions, dtype=np.int32),
        pair_action=np.tile(np.arange(actions, dtype=np.int32), states),
        outcome_start=np.arange(0, 2 * pairs + 1, 2, dtype=np.int32),
        listed_next_state=np.column_stack([ends, own if stay else ends]).ravel(),
        probability=np.tile([1 - chance, chance], pairs),
        reward=np.tile([last, each], pairs),
        state_labels=np.arange(states),
        action_labels=np.arange(actions),
        source_states=states,
        start=restart,
    )
    if not stay:
        return mdp, f"ends the episode with reward {last:.6g} or {each:.6g}, equally likely"
    return mdp, f"stays with probability {chance:.6g} and reward {each:.6g}, or ends with reward {last:.6g}"
