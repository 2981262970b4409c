import itertools
import math

import numpy as np
import pytest

import sabounds as sb
from sabounds.verification import exact_moments

CHAIN = [[0.1, 0.9, 0], [0, 0.5, 0.5], [0.7, 0, 0.3]]
MATRICES = np.array([[[-1, 2], [0, -1]], [[0.5, 0], [-1, -2]], [[-2, 0.3], [0.1, 0.2]]])
VECTORS = np.array([[1, 0], [0, -2], [0.5, 0.5]])
PLANAR = sb.Linear(matrices=MATRICES, vectors=VECTORS, transition_matrix=CHAIN, start=[3, -1])


def test_the_recursion_agrees_with_a_sum_over_all_paths():
    rate, first, expected = sb.Stepsize.parse("0.7/(k+2)^0.6"), [0.2, 0, 0.8], 0
    for path in itertools.product(range(3), repeat=6):
        x = PLANAR.start
        for k, y in enumerate(path):
            x = x + rate(k) * (MATRICES[y] @ x - VECTORS[y])
        chance = first[path[0]] * math.prod(CHAIN[y][z] for y, z in itertools.pairwise(path))
        expected += chance * ((x - PLANAR.solution) ** 2).sum()
    assert sb.exact_mean_square(PLANAR, rate, steps=6, first=first) == pytest.approx(expected, rel=1e-12)


def test_an_episodic_trajectory_restarts():
    """State 0 leads to state 1, which stays or ends; an episode begins in either."""
    transitions, rewards = np.array([[[0, 1, 0]], [[0, 0.5, 0.5]]]), [1, -2]
    mdp = sb.MDP.from_arrays([[1, 1], [1, -1]], [[1, 1], [-2, -2]])
    problem = sb.TD(mdp, discount=0.5, policy="uniform", sampling="trajectory")

    def follow(values, state, steps):
        if steps == 0:
            return ((values - problem.solution) ** 2).sum()
        total = 0
        for following in np.flatnonzero(transitions[state, 0]):
            new = values.copy()
            new[state] += 0.3 * (rewards[state] + 0.5 * np.append(values, 0)[following] - values[state])
            onward = [follow(new, begin, steps - 1) for begin in ([0, 1] if following == 2 else [following])]
            total += transitions[state, 0, following] * np.mean(onward)
        return total

    expected = np.mean([follow(np.zeros(2), state, 6) for state in (0, 1)])
    assert sb.exact_mean_square(problem, 0.3, steps=6) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("stepsize", ["0.001", "4/(k+40)", "40/(k+400)", "0.3/(k+10)^0.6"])
def test_blocks_agree_with_single_steps(stepsize, monkeypatch):
    monkeypatch.setattr(exact_moments, "_SMALL_WORK", 0)
    monkeypatch.setattr(exact_moments, "_USUAL_PRODUCTS", 0)
    by_blocks = sb.exact_mean_square(PLANAR, stepsize, steps=30_000)
    monkeypatch.setattr(exact_moments, "_SMALL_WORK", math.inf)
    by_steps = sb.exact_mean_square(PLANAR, stepsize, steps=30_000)
    assert by_blocks != by_steps
    assert by_blocks == pytest.approx(by_steps, rel=exact_moments.TOLERANCE)


def test_a_long_run_of_the_sample_mean():
    problem = sb.Linear(matrices=[-1], vectors=[3, -3], start=7)
    assert sb.exact_mean_square(problem, "1/(k+1)", steps=10**10) == pytest.approx(9e-10, rel=1e-4)


def test_divergence_is_infinite():
    assert sb.exact_mean_square(PLANAR, 5, steps=10**6) == math.inf


def test_refusals():
    with pytest.raises(sb.ConditionError, match="linear, ridge or td"):
        sb.exact_mean_square(sb.load("example:q1_forest"), 0.1, steps=5)
    with pytest.raises(sb.ConditionError, match="at most"):
        sb.exact_mean_square(PLANAR, 0.1, steps=10**30)
    with pytest.raises(sb.InputError, match="first has shape"):
        sb.exact_mean_square(PLANAR, 0.1, steps=5, first=[1, 0])
    with pytest.raises(sb.InputError, match="constant"):
        sb.critical_moment(PLANAR, "1/(k+1)")


@pytest.mark.parametrize(("rate", "order"), [(0.1, 5.6439), (0.01, 47.248), (0.001, 463.14)])
def test_the_critical_moment_of_the_papers_example(rate, order):
    problem = sb.Linear(matrices=[1.5, -1.5], vectors=0, probabilities=[1 / 3, 2 / 3])
    found = sb.critical_moment(problem, rate)
    assert found.low == found.high == pytest.approx(order, rel=2e-5)


def test_the_mean_square_blows_up_where_the_critical_order_passes_two():
    def explodes(rate):
        return sb.exact_mean_square(PLANAR, rate, steps=10**5) > 1e20

    rates = np.linspace(0.1, 1.3, 13)
    assert {explodes(rate) for rate in rates} == {True, False}
    assert all((sb.critical_moment(PLANAR, rate).high == 2) == explodes(rate) for rate in rates)


def test_a_rotated_scalar_problem_keeps_its_critical_moment():
    chain, basis = [[0.6, 0.4], [0.2, 0.8]], np.array([[1, 2], [0.5, -1]])
    matrices = [basis @ np.diag([a, -1]) @ np.linalg.inv(basis) for a in (1.5, -1.5)]
    scalar = sb.critical_moment(sb.Linear(matrices=[1.5, -1.5], vectors=0, transition_matrix=chain), 0.02)
    planar = sb.critical_moment(sb.Linear(matrices=matrices, vectors=[0, 0], transition_matrix=chain), 0.02)
    assert 4 < planar.low < scalar.low < planar.high == planar.low + 2


def test_contractions_have_every_moment():
    assert sb.critical_moment(sb.Linear(matrices=[-1, -3], vectors=[1, 0]), 0.1).low == math.inf
