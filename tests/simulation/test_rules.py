"""Each compiled rule against a plain NumPy loop over every way that a few steps can go.

Every simulated iterate must be one of the loop's, and occur as often as it should (false alarms: 1e-6).
"""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy import spatial, stats

import sabounds as sb
from sabounds.model.mdp import TERMINATES

RATE = sb.Stepsize.parse("1.3/(k+2.1)")
DISCOUNT = 0.8
PATHS = 40_000

# state -> action -> [(probability, next state, reward, ends)], as in Gymnasium.
TABLE = {
    0: {0: [(0.7, 0, 1.0, False), (0.3, 1, -0.5, False)], 1: [(1.0, 1, 0.25, False)]},
    1: {0: [(0.6, 0, 0.0, False), (0.4, 1, 2.0, True)], 1: [(1.0, 1, -1.0, False)]},
}
RESTART = np.array([0.8, 0.2])
POLICY = np.array([[0.35, 0.65], [0.6, 0.4]])
TARGET = np.array([[0.9, 0.1], [0.2, 0.8]])
Q0 = np.array([[0.3, -0.2], [0.1, 0.7]])


def mdp():
    outcomes = [
        sorted((TERMINATES if ends else to, p, r) for p, to, r, ends in TABLE[s][a])
        for s, a in np.ndindex(2, 2)
    ]
    following, probability, reward = np.array([row for pair in outcomes for row in pair]).T
    return sb.MDP(
        pair_start=np.array([0, 2, 4]),
        pair_action=np.array([0, 1, 0, 1]),
        outcome_start=np.cumsum([0, *map(len, outcomes)]),
        listed_next_state=following.astype(np.int32),
        probability=probability.copy(),
        reward=reward.copy(),
        state_labels=np.arange(2),
        action_labels=np.arange(2),
        source_states=2,
        start=RESTART,
    )


def transitions(states):
    """(probability, s, a, r, s' or None) when the state has the law `states`."""
    for s, a in np.ndindex(2, 2):
        for p, to, r, ends in TABLE[s][a] if states[s] else ():
            yield states[s] * POLICY[s, a] * p, s, a, r, None if ends else to


def state_law(sampling, last=None):
    if sampling == "uniform":
        return np.full(2, 0.5)
    if sampling == "trajectory":
        return RESTART if last is None else np.eye(2)[last]
    chain = np.zeros((2, 2))
    for p, s, _, _, to in transitions(np.ones(2)):
        chain[s] += p * state_law("trajectory", to)
    return np.linalg.matrix_power(chain, 200)[0]


def assert_same_law(problem, moves, start, steps=3):
    """`moves(x, memory)` yields (probability, direction, new memory)."""
    branches = [(1.0, np.array(start, float), None)]
    for k in range(steps):
        branches = [(p * q, x + RATE(k) * d, new) for p, x, old in branches for q, d, new in moves(x, old)]
    law = defaultdict(float)
    for p, x, _ in branches:
        law[tuple(x.ravel().round(9) + 0.0)] += p
    run = sb.simulate(problem, RATE, steps=steps, paths=PATHS, keep_iterates=True, threads=1)
    distances, nearest = spatial.KDTree(list(law)).query(run.iterates)
    assert distances.max() < 1e-8
    counts, chances = np.bincount(nearest, minlength=len(law)), np.array(list(law.values()))
    assert chances.sum() == pytest.approx(1)
    tails = np.minimum(stats.binom.cdf(counts, PATHS, chances), stats.binom.sf(counts - 1, PATHS, chances))
    assert tails.min() > 1e-6 / (2 * len(law))
    if problem.solution is not None:
        assert run.errors[-1] == pytest.approx(problem.error_norm(run.iterates - problem.solution))


def unit(index, shape=(2, 2)):
    array = np.zeros(shape)
    array[index] = 1
    return array


def q_target(q, r, to):
    return r + (0 if to is None else DISCOUNT * q[to].max())


@pytest.mark.parametrize("sampling", ["uniform", "stationary", "trajectory"])
def test_q_learning(sampling):
    def moves(q, last):
        for p, s, a, r, to in transitions(state_law(sampling, last)):
            yield p, unit((s, a)) * (q_target(q, r, to) - q[s, a]), to

    problem = sb.QLearning(mdp(), discount=DISCOUNT, sampling=sampling, behavior=POLICY, start=Q0)
    assert_same_law(problem, moves, Q0)


def test_synchronous_q_learning():
    def moves(q, _):
        for drawn in product(*(TABLE[s][a] for s, a in np.ndindex(2, 2))):
            targets = [q_target(q, r, None if ends else to) for _, to, r, ends in drawn]
            yield np.prod([p for p, *_ in drawn]), np.reshape(targets, (2, 2)) - q, None

    assert_same_law(sb.QLearning(mdp(), discount=DISCOUNT, sampling="synchronous", start=Q0), moves, Q0)


@pytest.mark.parametrize("sampling", ["uniform", "stationary", "trajectory"])
@pytest.mark.parametrize("features", [None, [[1.0, 0.2], [0.4, -0.9]], [[1.0], [0.6]]])
def test_td(sampling, features):
    phi = np.eye(2) if features is None else np.array(features)
    start = Q0[0, : phi.shape[1]]

    def moves(x, last):
        for p, s, _, r, to in transitions(state_law(sampling, last)):
            yield p, phi[s] * (r + (0 if to is None else DISCOUNT * phi[to] @ x) - phi[s] @ x), to

    problem = sb.TD(
        mdp(), discount=DISCOUNT, policy=POLICY, features=features, sampling=sampling, start=start
    )
    assert_same_law(problem, moves, start)


@pytest.mark.parametrize(
    ("options", "trace", "ratio"),
    [
        ({"variant": "vanilla", "lookahead": 1}, TARGET / POLICY, TARGET / POLICY),
        ({"variant": "retrace", "lookahead": 3}, np.minimum(1, TARGET / POLICY), TARGET / POLICY),
        (
            {"variant": "q-trace", "lookahead": 2, "c_bar": 0.5, "rho_bar": 1.5, "sampling": "stationary"},
            np.minimum(0.5, TARGET / POLICY),
            np.minimum(1.5, TARGET / POLICY),
        ),
    ],
)
def test_off_policy_td(options, trace, ratio):
    def returns(q, s, a, depth):
        for p, to, r, ends in TABLE[s][a]:
            if ends:
                yield p, r - q[s, a]
                continue
            for b in range(2):
                error = r + DISCOUNT * ratio[to, b] * q[to, b] - q[s, a]
                for later, rest in returns(q, to, b, depth - 1) if depth > 1 else [(1, 0)]:
                    yield p * POLICY[to, b] * later, error + DISCOUNT * trace[to, b] * rest

    def moves(q, _):
        states = state_law(options.get("sampling", "uniform"))
        for s, a in np.ndindex(2, 2):
            for p, total in returns(q, s, a, options["lookahead"]):
                yield states[s] * POLICY[s, a] * p, unit((s, a)) * total, None

    problem = sb.OffPolicyTD(mdp(), discount=DISCOUNT, target=TARGET, behavior=POLICY, start=Q0, **options)
    assert_same_law(problem, moves, Q0, steps=2)


@pytest.mark.parametrize("dimension", [1, 2, 7, 8, 11])
@pytest.mark.parametrize("sampling", ["stationary", "trajectory"])
def test_linear(dimension, sampling):
    rng = np.random.default_rng(dimension)
    matrices = 0.1 * rng.normal(size=(3, dimension, dimension)) - np.eye(dimension)
    vectors, start = rng.normal(size=(3, dimension)), rng.normal(size=dimension)
    chain = np.array([[0.1, 0.9, 0], [0, 0.5, 0.5], [0.7, 0.1, 0.2]])
    stationary = np.linalg.matrix_power(chain, 200)[0]

    def moves(x, last):
        law = stationary if last is None or sampling == "stationary" else chain[last]
        return [(law[y], matrices[y] @ x - vectors[y], y) for y in np.flatnonzero(law)]

    problem = sb.Linear(
        matrices=matrices, vectors=vectors, transition_matrix=chain, sampling=sampling, start=start
    )
    assert_same_law(problem, moves, start)


@pytest.mark.parametrize("dimension", [1, 3, 8, 10, 19])
def test_ridge(dimension):
    rng = np.random.default_rng(dimension)
    rows, targets = rng.normal(size=(5, dimension)) / 2, rng.normal(size=5)

    def moves(x, _):
        return [(0.2, phi * (y - phi @ x) - 0.3 * x, None) for phi, y in zip(rows, targets, strict=True)]

    assert_same_law(sb.Ridge(rows, targets, penalty=0.3, start=0.5), moves, np.full(dimension, 0.5))


@pytest.mark.parametrize("norm", ["l2", "linf", "l1"])
def test_the_multiplicative_members(norm):
    problem = sb.Multiplicative(
        norm=norm, dimension=2, contraction=0.6, noise=0.7, initial_error=1, solution_norm=0.5
    )
    ray = np.ones(2) if norm == "linf" else np.eye(2)[0]
    noises = {"l2": [ray, -ray], "linf": list(product([1, -1], repeat=2)), "l1": [*np.eye(2), *-np.eye(2)]}[
        norm
    ]

    def moves(x, _):
        gap = x - 0.5 * ray
        mean = 0.5 * ray + 0.6 * (gap.max() if norm == "linf" else gap)
        size = 0.7 * (1 + problem.error_norm(x))
        return [(1 / len(noises), mean + size * np.array(noise) - x, None) for noise in noises]

    assert_same_law(problem, moves, 1.5 * ray)


@pytest.mark.parametrize("steps", [3, 200])
def test_the_gaussian_member_has_its_noncentral_chi_square_law(steps):
    mean, variance = 1.0, 0.0
    for k in range(steps):
        mean, variance = mean * (1 - RATE(k) / 2), variance * (1 - RATE(k) / 2) ** 2 + (2 * RATE(k)) ** 2
    problem = sb.Additive(dimension=5, contraction=0.5, noise=2, initial_error=1)
    errors = sb.simulate(problem, RATE, steps=steps, paths=PATHS, threads=1).errors[-1]
    assert stats.kstest(errors**2 / variance, stats.ncx2(5, mean**2 / variance).cdf).pvalue > 1e-6


def test_signs_stay_independent_past_the_64_steps_of_one_word():
    walk = sb.Additive(dimension=1, contraction="0.999999999999", noise=1, initial_error=0, bounded=True)
    ends = sb.simulate(walk, 1, steps=200, paths=PATHS, keep_iterates=True, threads=1).iterates
    assert stats.chi2.isf(1 - 1e-6, PATHS) < (ends**2).sum() / 200 < stats.chi2.isf(1e-6, PATHS)
