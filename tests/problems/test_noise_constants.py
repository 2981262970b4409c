"""Theorem A's assumptions, checked by listing every outcome of one step from random iterates."""

import numpy as np
import pytest

from tests.problems.random_models import block_methods, random_problem


def tabular_steps(problem, x):
    """Each outcome's entry, probability and TD error, straight from the algorithm's definition."""
    mdp, discount = problem.mdp, float(problem.discount)
    pair, after, reward = mdp.outcome_pair, mdp.next_state, mdp.outcome_reward
    if problem.kind == "off-policy-td":
        paths = problem.paths()
        return paths.first, paths.probabilities, paths.rewards + paths.coefficients @ x
    entry, values = (
        (mdp.pair_state[pair], x) if problem.kind == "td" else (pair, x.reshape(mdp.states, -1).max(axis=1))
    )
    law = problem.draws.pair_probabilities[pair] * mdp.probability
    return entry, law, reward + discount * np.append(values, 0)[after] - x[entry]


def iterates(problem, seed):
    random = np.random.default_rng(seed)
    for scale in (0, 0.1, 1, 100) * 5:
        x = problem.limit + scale * random.choice([-1, 1], problem.limit.size)
        yield x.clip(*map(float, problem.value_range)) if problem.kind == "q-learning" else x


@pytest.mark.parametrize("kind", ["q-learning", "synchronous", "tabular-td", "off-policy"])
@pytest.mark.parametrize("seed", range(8))
def test_tables(kind, seed):
    problem = random_problem(kind, seed)
    for name, method in block_methods(problem).items():
        if name == "known-model":
            continue
        c = method.view.assumptions
        for x in iterates(problem, seed):
            size = abs(x - problem.limit).max()
            entry, law, steps = tabular_steps(problem, x)
            speeds = np.bincount(entry, law)
            means = np.bincount(entry, law * steps) / speeds
            assert c.slowest * (1 - 1e-12) <= speeds.min() <= speeds.max() <= c.fastest * (1 + 1e-12)
            assert abs(means + x - problem.limit).max() <= c.contraction * size + 1e-9
            share = speeds if name == "model-free" else np.ones_like(speeds)
            variances = np.bincount(entry, law * steps**2) / speeds - share * means**2
            assert variances.max() <= (c.noise + c.noise_slope * size) ** 2
            assert abs(steps - (share * means)[entry]).max() <= c.jump + c.jump_slope * size


@pytest.mark.parametrize("seed", range(8))
def test_off_policy_paths_average_to_the_mean_update(seed):
    problem = random_problem("off-policy", seed)
    x = np.random.default_rng(seed).normal(size=problem.pairs)
    entry, law, steps = tabular_steps(problem, x)
    assert np.bincount(entry, law * steps) == pytest.approx(problem.mean_matrix @ x - problem.mean_vector)


@pytest.mark.parametrize("kind", ["linear-td", "ridge", "linear"])
@pytest.mark.parametrize("seed", range(8))
def test_linear_problems(kind, seed):
    from sabounds.problems.sharp_constants.linear import _frame

    problem = random_problem(kind, seed)
    view, frame, law = block_methods(problem)["model-free"].view, _frame(problem), problem.probabilities
    c, into = view.assumptions, frame.into / float(view.error_scale)
    assert np.linalg.norm(frame.back, 2) <= 1 + 1e-12
    for rate in float(c.largest_rate) * np.array([1, 0.1, 0.001]):
        step = (
            frame.into
            @ (np.eye(problem.dimension) + rate * float(view.rate_scale) * problem.mean_matrix)
            @ frame.back
        )
        assert np.linalg.norm(step, 2) <= 1 - rate * c.slowest * (1 - rate * c.curvature)
    for x in iterates(problem, seed):
        size = np.linalg.norm(into @ (x - problem.limit))
        steps = float(view.rate_scale) * (problem.matrices @ x - problem.vectors) @ into.T
        noise = np.linalg.norm(steps - law @ steps, axis=1)
        assert law @ noise**2 <= c.slowest * (c.noise + c.noise_slope * size) ** 2
        assert noise.max() <= c.jump + c.jump_slope * size
