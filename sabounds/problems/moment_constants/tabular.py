"""Q-learning and tabular TD on a known model, with one component for each entry of the table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from sabounds.model.chain import MarkovChain
from sabounds.model.mdp import MDP
from sabounds.model.moment_assumptions import MomentAssumptions, Spread
from sabounds.model.view import View
from sabounds.problems import bellman
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.moment_constants.mixing import (
    MARGIN,
    above,
    below,
    deviation_error,
    improving,
    lagged_laws,
)
from sabounds.problems.policies import per_state
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.rounding import EPSILON, root_above
from sabounds.problems.td import KnownTD

LOOSE_FOR_Q_LEARNING = (
    "This bound is loose for Q-learning: the mean square that it proves is often several hundred times the "
    "true one. `verify` measures the slack."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Entries:
    """Per entry: its state, its chance given that state and in all, and the size of its target's noise.

    The noise has a standard deviation of at most `noise` + `swing` |e|, and is at most `largest` at x*.
    """

    state: Indices
    share: Floats
    chance: Floats
    noise: Floats
    swing: Floats
    largest: float


def q_learning(problem: KnownQLearning) -> View[MomentAssumptions]:
    mdp, discount = problem.mdp, float(problem.discount)
    squares, largest = td_errors(mdp, discount, problem.solution, problem.values)
    slack = td_slack(mdp, problem.solution, problem.solution_error)
    # A function between -1 and 1 varies little if one outcome is almost certain.
    others = (1 - np.maximum.reduceat(mdp.probability, mdp.outcome_start[:-1]) + 64 * EPSILON).clip(max=0.5)
    entries = _Entries(
        state=mdp.pair_state.astype(np.intp),
        share=problem.behavior,
        chance=problem.pair_probabilities,
        noise=np.sqrt(squares) + slack,
        swing=2 * discount * np.sqrt(others * (1 - others)),
        largest=float(largest.max()) + slack,
    )
    given = _assumptions(problem, entries, problem.start_to_limit, problem.error_range.radius)
    return View(replace(given, remarks=(LOOSE_FOR_Q_LEARNING,)), frozenset({"sharp"}), margin=MARGIN)


def td(problem: KnownTD) -> View[MomentAssumptions]:
    mdp, values, discount = problem.mdp, problem.solution, float(problem.discount)
    squares, largest = td_errors(mdp, discount, values[mdp.pair_state], values)
    slack = td_slack(mdp, values, problem.solution_error)
    entries = _Entries(
        state=np.arange(mdp.states),
        share=np.ones(mdp.states),
        chance=problem.state_probabilities,
        noise=np.sqrt(per_state(mdp, problem.policy * squares)) + slack,
        swing=np.full(mdp.states, discount),
        largest=float(largest[problem.policy > 0].max()) + slack,
    )
    low, high = problem.value_range
    start = min(high - low, above(abs(problem.start - values).max()) + problem.solution_error)
    given = _assumptions(problem, entries, start, high - low)
    return View(given, frozenset({"sharp"}), error_scale=root_above(mdp.states), margin=MARGIN)


def td_errors(mdp: MDP, discount: float, estimates: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Per pair, the mean square and the largest size of reward + discount values(next) - estimates(pair)."""
    onward, squares, largest = discount * np.append(values, 0), [], []  # The last entry is for TERMINATES.
    for block in mdp.blocks():
        own = np.repeat(estimates[block.pairs], np.diff(block.outcome_start))
        errors = abs(block.reward + onward[block.next_state] - own) * (block.probability > 0)
        squares.append(block.mean(errors**2))
        largest.append(np.maximum.reduceat(errors, block.outcome_start[:-1]))
    return np.concatenate(squares), np.concatenate(largest)


def td_slack(mdp: MDP, solution: Floats, error: Fraction) -> float:
    """How far a TD error at the computed solution may be from that at the true one."""
    return 2 * float(error) + 8 * EPSILON * (bellman.largest_reward(mdp) + float(abs(solution).max()))


def _assumptions(
    problem: KnownQLearning | KnownTD, entries: _Entries, start: Fraction, cap: Fraction
) -> MomentAssumptions:
    discount = problem.discount
    if problem.independent:
        deviation = Fraction(0)
        mixed = np.hypot(entries.swing, float(1 + discount) * np.sqrt(1 - entries.chance.clip(max=1)))
        slope = min(above(mixed.max()), 1 + discount)
        spreads: tuple[Spread, ...] = (Spread(0, above(entries.noise.max()), slope, Fraction(0)),)
    else:
        chain = MarkovChain(problem.state_chain)
        columns = abs(chain.deviation).max(axis=0) + deviation_error(chain)
        deviation = above((entries.share * columns[entries.state]).max())
        spreads = improving(_along_trajectory(problem, entries, chain))
    fastest, largest = min(Fraction(1), above(entries.chance.max())), above(entries.largest)
    return MomentAssumptions(
        components=entries.chance.size,
        slowest=below(entries.chance.min()),
        fastest=fastest,
        contraction=discount,
        drift_slope=fastest,
        initial_error=start,
        cap=cap,
        growth=Fraction(0),
        step_offset=largest,
        step_slope=1 + discount,
        jump_offset=largest,
        jump_slope=2 * discount + (1 + discount) * (1 + 2 * deviation),
        poisson_slope=(1 + discount) * deviation,
        spreads=spreads,
        gives_tails=True,
    )


def _along_trajectory(
    problem: KnownQLearning | KnownTD, entries: _Entries, chain: MarkovChain
) -> Iterator[Spread]:
    """The noise of the target, plus the Bellman error times the noise in the count of an entry's visits."""
    state, share, deviation = entries.state, entries.share, chain.deviation
    ahead = chain.ahead(deviation)
    variances = (1 + 4 * chain.size * EPSILON) * chain.ahead(deviation**2) - ahead**2
    at_home = share * (1 - share)
    if isinstance(problem, KnownQLearning):
        draws = problem.draws
        moves = draws.restarted(problem.mdp.continuation, draws.pair_endings).tocoo()
        after = np.bincount(moves.row, moves.data * deviation[moves.col, state[moves.row]], state.size)
        at_home = at_home + 2 * share**2 * (after - ahead[state, state])
    slack = 2 * deviation_error(chain) * share
    for lag, law in lagged_laws(chain):
        likeliest = law.max(axis=0)[state]
        visits = np.sqrt(likeliest * share / entries.chance)
        counts = share**2 * (law @ variances).max(axis=0)[state] + likeliest * at_home.clip(min=0)
        counting = (np.sqrt(counts.clip(min=0)) + slack) / np.sqrt(entries.chance)
        slope = above((visits * entries.swing + float(1 + problem.discount) * counting).max())
        yield Spread(lag, above((visits * entries.noise).max()), slope, slope)
