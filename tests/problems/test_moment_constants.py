"""The constants of the moment bounds, against a list of every move of small models.

A bound for Q-learning has slack enough to hide a wrong constant, so each assumption is checked by itself.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest

import sabounds as sb
from tests.benchmarks.moment_cases import moment_views, random_chain, random_mdp


@dataclass
class Moves:
    """Move t leads from a state to a state with some chance. `directions(x)[t]` has one row per component."""

    source: np.ndarray
    target: np.ndarray
    chance: np.ndarray
    directions: object
    solution: np.ndarray


def transitions(problem, policy):
    """(source, target, chance, pair, outcome) of each move. Independent draws have the one state 0."""
    mdp = problem.mdp
    for outcome, pair in enumerate(mdp.outcome_pair):
        chance, following = mdp.probability[outcome], mdp.next_state[outcome]
        if problem.independent:
            yield 0, 0, problem.draws.pair_probabilities[pair] * chance, pair, outcome
            continue
        for target, share in enumerate(problem.draws.restart) if following < 0 else [(following, 1)]:
            yield mdp.pair_state[pair], target, policy[pair] * chance * share, pair, outcome


def q_learning_moves(problem):
    mdp = problem.mdp
    source, target, chance, pair, outcome = map(
        np.array, zip(*transitions(problem, problem.behavior), strict=True)
    )

    def directions(q):
        values = np.append(q.reshape(mdp.states, -1).max(axis=1), 0)
        errors = (
            mdp.outcome_reward[outcome] + float(problem.discount) * values[mdp.next_state[outcome]] - q[pair]
        )
        return (np.eye(mdp.pairs)[pair] * errors[:, None])[:, :, None]

    return Moves(source, target, chance, directions, problem.solution)


def td_moves(problem):
    mdp, features = problem.mdp, np.eye(problem.mdp.states) if problem.tabular else problem.features
    source, target, chance, pair, outcome = map(
        np.array, zip(*transitions(problem, problem.policy), strict=True)
    )

    def directions(x):
        values, state = np.append(features @ x, 0), mdp.pair_state[pair]
        errors = (
            mdp.outcome_reward[outcome]
            + float(problem.discount) * values[mdp.next_state[outcome]]
            - values[state]
        )
        return np.expand_dims(features[state] * errors[:, None], 2 if problem.tabular else 1)

    return Moves(source, target, chance, directions, problem.solution)


def off_policy_moves(problem):
    mdp, discount = problem.mdp, float(problem.discount)

    def paths(pair, left):
        """Chance, reward and coefficients of Q in the return from `pair`."""
        own = -np.eye(mdp.pairs)[pair]
        for outcome in np.flatnonzero(mdp.outcome_pair == pair):
            chance, reward = mdp.probability[outcome], mdp.outcome_reward[outcome]
            if mdp.next_state[outcome] < 0:
                yield chance, reward, own
            for after in np.flatnonzero(mdp.pair_state == mdp.next_state[outcome]):
                row, trace = (
                    own + discount * problem.rho[after] * np.eye(mdp.pairs)[after],
                    discount * problem.c[after],
                )
                for later in paths(after, left - 1) if left > 1 else [(1, 0, 0)]:
                    yield (
                        chance * problem.behavior[after] * later[0],
                        reward + trace * later[1],
                        row + trace * later[2],
                    )

    listed = [(pair, *path) for pair in range(mdp.pairs) for path in paths(pair, problem.lookahead)]
    pair, chance, reward, rows = map(np.array, zip(*listed, strict=True))

    def directions(q):
        return (np.eye(mdp.pairs)[pair] * (reward + rows @ q)[:, None])[:, :, None]

    return Moves(0 * pair, 0 * pair, problem.pair_probabilities[pair] * chance, directions, problem.limit)


def loads(given, moves, speeds, points):
    """By assumption, the largest ratio of the true size to its bound, over the points."""
    states = moves.source.max() + 1
    chain, given_state = np.zeros((states, states)), np.eye(states)[moves.source].T * moves.chance
    np.add.at(chain, (moves.source, moves.target), moves.chance)
    limit = np.linalg.matrix_power(chain, 2**16)
    limit /= limit.sum(axis=1, keepdims=True)
    deviation, worst = np.linalg.inv(np.eye(states) - chain + limit) - limit, {}

    def size(x):
        return np.linalg.norm(x, axis=-1).max()

    def note(name, value, offset, slope, error):
        bound = float(offset) + float(slope) * error
        worst[name] = max(worst.get(name, 0), (value - 1e-9) / (bound + 1e-300))

    earlier = None
    for x in points:
        step = moves.directions(x)
        error, mean = (x - moves.solution).reshape(step.shape[1:]), np.tensordot(given_state, step, 1)
        drift, poisson = np.tensordot(limit[0], mean, 1), np.tensordot(deviation, mean, 1)
        jump = step + poisson[moves.target] - (mean + np.tensordot(chain, poisson, 1))[moves.source]
        note("step", size(step), given.step_offset, given.step_slope, size(error))
        note("mean", size(drift), 0, given.step_slope, size(error))
        note("jump", size(jump), given.jump_offset, given.jump_slope, size(error))
        note("poisson", size(poisson), given.poisson_offset, given.poisson_slope, size(error))
        note(
            "growth",
            size(error + 0.5 * step) - size(error),
            given.step_offset / 2,
            given.growth / 2,
            size(error),
        )
        if earlier:
            note("lipschitz", size(poisson - earlier[1]), 0, given.poisson_slope, size(error - earlier[0]))
        earlier = error, poisson
        if given.contraction:
            note("target", size(error + drift / speeds[:, None]), 0, given.contraction, size(error))
        else:
            for rate in (0.01, 1):
                kept = np.sqrt((1 - rate * speeds[0]) ** 2 + float(given.curvature) * rate**2)
                note("curvature", size(error + rate * drift), 0, kept, size(error))
        variance = given_state @ (jump**2).sum(axis=-1) / speeds
        for spread in given.spreads:
            lagged = (np.linalg.matrix_power(chain, spread.lag) @ variance).max()
            note("spread", np.sqrt(lagged), spread.offset, spread.slope, size(error))
    assert float(given.slowest) <= speeds.min() * (1 + 1e-12) and speeds.max() <= float(given.fastest) * (
        1 + 1e-12
    )
    return worst


def around(solution, rng):
    corners = np.array(list(itertools.product((-1, 1), repeat=solution.size)))
    return [
        solution,
        *(
            solution + scale * corner * rng.uniform(0.9, 1, solution.size)
            for scale in (0.1, 100)
            for corner in corners
        ),
    ]


def sticky_mdp(rng, kind):
    moves = np.stack([random_chain(rng, 3, kind) for _ in range(2)], axis=1)
    return sb.MDP.from_arrays(moves, rng.uniform(-1, 1, moves.shape), axes="sas")


def mdps(rng):
    return [
        random_mdp(rng, 3, 2),
        random_mdp(rng, 2, 3),
        sticky_mdp(rng, "slow"),
        sticky_mdp(rng, "near-periodic"),
    ]


def mixing_constants(problem):
    if problem.independent:
        return {}
    chain = problem.state_chain.toarray()
    centred = chain - problem.draws.state_probabilities
    rate = (1 + abs(np.linalg.eigvals(centred)).max()) / 2
    powers = itertools.accumulate(
        [centred / rate] * 300, np.matmul, initial=np.eye(len(chain)) + centred - chain
    )
    return {"mixing_constant": max(abs(power).sum(axis=1).max() / 2 for power in powers), "mixing_rate": rate}


@pytest.mark.parametrize("sampling", ["stationary", "trajectory"])
def test_q_learning(sampling):
    rng = np.random.default_rng(0)
    for mdp in mdps(rng):
        problem = sb.QLearning(
            mdp, discount=0.8, sampling=sampling, behavior=rng.dirichlet([3] * mdp.actions, mdp.states)
        )
        moves, speeds = q_learning_moves(problem), problem.pair_probabilities
        given, points = moment_views(problem)[0].assumptions, around(problem.solution, rng)
        found = loads(given, moves, speeds, points)
        assert max(found.values()) <= 1, found
        assert found["spread"] > 0.9
        spreads = [replace(spread, slope=spread.slope / 4) for spread in given.spreads]
        assert loads(replace(given, spreads=spreads), moves, speeds, points)["spread"] > 1

        sizes = {"states": mdp.states, "actions": mdp.actions, "reward_range": (-1, 1)}
        free = sb.QLearning(
            discount=0.8,
            sampling=sampling,
            min_probability=speeds.min(),
            **sizes,
            **mixing_constants(problem),
        )
        found = loads(moment_views(free)[0].assumptions, moves, speeds, np.clip(points, -5, 5))
        assert max(found.values()) <= 1, found


@pytest.mark.parametrize("sampling", ["stationary", "trajectory"])
def test_td(sampling):
    rng = np.random.default_rng(1)
    for mdp in mdps(rng):
        problem = sb.TD(
            mdp, discount=0.8, sampling=sampling, policy=rng.dirichlet([1] * mdp.actions, mdp.states)
        )
        given = moment_views(problem)[0].assumptions
        found = loads(given, td_moves(problem), problem.state_probabilities, around(problem.solution, rng))
        assert max(found.values()) <= 1, found
        assert found["spread"] > 0.9

        features = rng.normal(size=(mdp.states, 2))
        features /= np.linalg.norm(features, axis=1).max()
        problem = sb.TD(mdp, discount=0.8, sampling=sampling, policy="uniform", features=features)
        least = np.linalg.eigvalsh(features.T * problem.state_probabilities @ features)[0]
        sizes = {"dimension": 2, "min_eigenvalue": least, "reward_range": (-1, 1)}
        given = moment_views(sb.TD(discount=0.8, sampling=sampling, **sizes, **mixing_constants(problem)))[
            0
        ].assumptions
        found = loads(
            given, td_moves(problem), np.array([float(given.slowest)]), around(problem.solution, rng)
        )
        assert max(found.values()) <= 1, found


@pytest.mark.parametrize("variant", ["vanilla", "tree-backup", "retrace", "q-trace"])
@pytest.mark.parametrize("lookahead", [1, 3])
def test_off_policy_td(variant, lookahead):
    rng = np.random.default_rng(2)
    problem = sb.OffPolicyTD(
        random_mdp(rng, 2, 2), discount=0.8, target=[0.8, 0.2], variant=variant, lookahead=lookahead
    )
    given = moment_views(problem)[0].assumptions
    found = loads(given, off_policy_moves(problem), problem.pair_probabilities, around(problem.limit, rng))
    assert max(found.values()) <= 1, found
    assert found["spread"] > 0.9
