"""Each algorithm on a known model, as a rule and its tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.model.mdp import MDP
from sabounds.problems.algorithm import KnownModel
from sabounds.problems.linear import Linear
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.ridge import Ridge
from sabounds.problems.state_sampling import StateSampling
from sabounds.problems.td import KnownTD
from sabounds.simulation import alias
from sabounds.simulation.alias import Sampler
from sabounds.simulation.dynamics import Compiled, Integers, Reals, check_dimension
from sabounds.simulation.rules import linear, off_policy, tabular


def q_learning(problem: KnownQLearning) -> Compiled:
    mdp, discount = _listed(problem.mdp), float(problem.discount)
    if problem.sampling == "synchronous":
        tables = tabular.every_entry_tables(
            alias.rows(mdp.outcome_pair, np.arange(mdp.outcomes), mdp.probability),
            state_starts=mdp.pair_start,
            next_state=mdp.next_state,
            reward=mdp.outcome_reward,
            discount=discount,
        )
        text = "synchronous Q-learning on this MDP"
        return _compiled(
            problem, text, tabular.every_entry, tables, work=2 * mdp.pairs, scratch_rows=mdp.states + 1
        )
    tables = tabular.one_entry_tables(
        _transitions(problem.draws),
        state_starts=mdp.pair_start,
        entry=mdp.outcome_pair,
        next_state=mdp.next_state,
        reward=mdp.outcome_reward,
        discount=discount,
        solution=problem.solution,
    )
    text = f"Q-learning {_where(problem.draws)}"
    return _compiled(problem, text, tabular.one_entry, tables, work=3 + mdp.actions / 4, tabular=True)


def td(problem: KnownTD) -> Compiled:
    mdp, discount = _listed(problem.mdp), float(problem.discount)
    sampler, state = _transitions(problem.draws), mdp.pair_state[mdp.outcome_pair]
    text = f"TD {_where(problem.draws)}"
    if problem.features is None:
        tables = tabular.one_entry_tables(
            sampler,
            state_starts=np.arange(mdp.states + 1),
            entry=state,
            next_state=mdp.next_state,
            reward=mdp.outcome_reward,
            discount=discount,
            solution=problem.solution,
        )
        return _compiled(problem, f"tabular {text}", tabular.one_entry, tables, work=3, tabular=True)
    tables = linear.feature_tables(
        sampler,
        features=problem.features,
        rows=state,
        next_rows=mdp.next_state,
        rewards=mdp.outcome_reward,
        discount=discount,
    )
    return _linear(problem, f"linear {text}", linear.by_features, tables)


def off_policy_td(problem: OffPolicyTD) -> Compiled:
    mdp = _listed(problem.mdp)
    tables = off_policy.n_step_tables(
        _walk(problem.draws, problem.draws.state_probabilities),
        lookahead=problem.lookahead,
        pair=mdp.outcome_pair,
        reward=mdp.outcome_reward,
        discount=np.where(mdp.next_state >= 0, float(problem.discount), 0.0),
        c=problem.c,
        rho=problem.rho,
        solution=problem.solution,
    )
    text = f"{problem.lookahead}-step off-policy TD ({problem.variant}) on this MDP, a fresh path per step"
    return _compiled(problem, text, off_policy.n_step, tables, work=4 * (problem.lookahead + 1), tabular=True)


def linear_sa(problem: Linear) -> Compiled:
    if problem.chain is None or problem.independent:
        sampler, draws = alias.independent(problem.probabilities), "independent draws"
    else:
        moves = sparse.csr_array(problem.chain.matrix).tocoo()
        same = np.arange(problem.probabilities.size)
        sampler = alias.chain(problem.probabilities, moves.row, moves.col, moves.data, same)
        draws = "one path of the chain, started from its stationary law"
    tables = linear.matrix_tables(sampler, problem.matrices, problem.vectors)
    return _linear(problem, f"this linear update, with {draws}", linear.by_matrix, tables)


def ridge(problem: Ridge) -> Compiled:
    updates = problem.updates
    tables = linear.feature_tables(
        alias.independent(updates.probabilities),
        features=updates.features,
        rows=updates.rows,
        next_rows=updates.next_rows,
        rewards=updates.rewards,
        discount=0.0,
        penalty=updates.penalty,
    )
    return _linear(problem, "ridge regression by SGD on these rows", linear.by_features, tables)


def _listed(mdp: MDP) -> MDP:
    """The MDP, if arrays with an entry for each of its outcomes will fit."""
    alias.check_outcomes(mdp.outcomes)
    return mdp


def _transitions(draws: StateSampling) -> Sampler:
    if draws.sampling == "trajectory":
        return _walk(draws, draws.restart)
    return alias.independent(draws.pair_probabilities[draws.mdp.outcome_pair] * draws.mdp.probability)


def _walk(draws: StateSampling, first_states: Reals) -> Sampler:
    """Successive transitions under the policy. Each episode begins in a state drawn from `first_states`."""
    mdp, pair = draws.mdp, draws.mdp.outcome_pair
    state, given_state = mdp.pair_state[pair], draws.policy[pair] * mdp.probability
    first = first_states[state] * given_state
    return alias.chain(first, state, np.arange(mdp.outcomes), given_state, mdp.next_state)


def _where(draws: StateSampling) -> str:
    if draws.sampling != "trajectory":
        return f"on this MDP, with independent {draws.sampling} draws"
    first = "a uniformly drawn state" if draws.mdp.start is None else "the start distribution"
    return f"along one trajectory of this MDP, from {first}"


def _linear(problem: KnownModel, text: str, rule: Callable[..., None], tables: Integers) -> Compiled:
    size = problem.start.size
    work = 3 + size * (size + 1 if rule is linear.by_matrix else 2) / 4
    return _compiled(problem, text, rule, tables, work=work, scratch_rows=linear.scratch_rows(size))


def _compiled(
    problem: KnownModel, text: str, rule: Callable[..., None], tables: Integers, **layout: Any
) -> Compiled:
    check_dimension(problem.start.size)
    return Compiled(
        description=text,
        norm=problem.error_norm,
        start=problem.start,
        solution=np.ascontiguousarray(problem.solution),
        memory_rows=1,
        rule=rule,
        tables=tables,
        **layout,
    )
