"""Seeded small problems, with ties, rare transitions, random rewards and terminal states."""

from fractions import Fraction

import numpy as np
from scipy import stats

import sabounds as sb
from sabounds.bounds.blockwise import BlockMethod
from sabounds.model.mdp_assembly import from_outcomes
from sabounds.model.promise import Promise, Run
from sabounds.planning.candidates import candidates
from sabounds.planning.cone import Cone


def listed_mdp(rows):
    """From rows (state, action, next state or -1, probability, reward)."""
    state, action, next_state, probability, reward = np.array(rows, dtype=float).T
    return from_outcomes(
        state=state.astype(int),
        action=action.astype(int),
        next_state=next_state.astype(int),
        probability=probability,
        reward=reward,
        state_labels=np.arange(int(state.max()) + 1),
        action_labels=np.arange(int(action.max()) + 1),
    )


def random_mdp(seed):
    """The seed's bits switch on ties (1), rare transitions (2) and termination (4)."""
    random = np.random.default_rng(seed)
    states, actions, rows = random.integers(2, 5), random.integers(2, 4), []
    for state in range(states):
        for action in range(actions):
            if action == 0 or not seed & 1:
                after = random.integers(-1 if seed & 4 else 0, states, 3)
                chances, rewards = random.dirichlet(np.ones(3)), random.uniform(-1, 1, 3)
                if seed & 2:
                    chances[0], rewards[0] = 0.004, 8 * rewards[0]
            rows += [
                (state, action, *outcome)
                for outcome in zip(after, chances / chances.sum(), rewards, strict=True)
            ]
    return listed_mdp(rows)


def random_problem(kind, seed):
    mdp, random = random_mdp(seed), np.random.default_rng([seed, 1])
    discount = (0.3, 0.6, 0.8)[seed % 3]
    policy, other = (0.1 + random.dirichlet(np.ones(mdp.actions), mdp.states) for _ in range(2))
    policy, other = (table / table.sum(axis=1, keepdims=True) for table in (policy, other))
    if kind == "q-learning":
        return sb.QLearning(mdp, discount=discount, behavior=policy)
    if kind == "synchronous":
        return sb.QLearning(mdp, discount=discount, sampling="synchronous")
    if kind == "tabular-td":
        return sb.TD(mdp, discount=discount, policy=policy, sampling="uniform")
    if kind == "linear-td":
        features = random.normal(size=(mdp.states, 2)) / 4 + np.eye(mdp.states, 2)
        return sb.TD(mdp, discount=0.3, policy=policy, features=features, sampling="uniform")
    if kind == "off-policy":
        variant = ("retrace", "vanilla", "tree-backup", "q-trace")[seed % 4]
        return sb.OffPolicyTD(
            mdp, discount=discount, target=other, behavior=policy, variant=variant, lookahead=2
        )
    if kind == "ridge":
        return sb.Ridge(random.normal(size=(12, 3)), random.normal(size=12), penalty=0.3)
    assert kind == "linear"
    noise = random.normal(size=(4, 3, 3)) / 2
    skewed = np.diag([-1.0, -0.5, -2.0]) + (seed % 4) * np.eye(3, k=1)
    return sb.Linear(matrices=skewed + noise - noise.mean(axis=0), vectors=random.normal(size=(4, 3)))


KINDS = ("q-learning", "synchronous", "tabular-td", "linear-td", "off-policy", "ridge", "linear")


def block_methods(problem):
    """By name, so that a method that `best` would not pick is tested too."""
    found = candidates(problem, "best", Promise(delta=Fraction(1, 2)))
    return {method.name: method for method in found if isinstance(method, BlockMethod)}


def radius_of(method, rate, steps, delta, **promise):
    run = Run(sb.Stepsize.parse(rate), steps, Promise(delta=Fraction(str(delta)), **promise))
    radius = method.estimate(run).radius
    assert method.replay(run, radius, {})
    return float(radius)


def envelope_of(method, rate, steps, delta):
    run = Run(
        sb.Stepsize.parse(rate), steps, Promise(delta=Fraction(str(delta)), anytime=True, horizon=steps)
    )
    return Cone(run, method.envelope(run), method.name, "proved").radii


def coin(chance, pairs=1):
    """With no discount and the rate 1/(k + h), each entry is its number of heads over k + h - 1."""
    rows = [
        (0, action, 0, p, reward) for action in range(pairs) for p, reward in ((chance, 1), (1 - chance, 0))
    ]
    return listed_mdp(rows)


def coin_failure(chance, steps, radius, pairs=1, h=2):
    heads = np.arange(steps + 1)
    one = stats.binom.pmf(heads, steps, chance)[abs(heads / (steps + h - 1) - chance) > radius].sum()
    return -np.expm1(pairs * np.log1p(-one))


def coin_crossing(chance, radii, h=2):
    """The exact probability that the error ever exceeds the radii."""
    law, crossed = np.ones(1), 0.0
    for k, radius in enumerate(radii):
        outside = abs(np.arange(k + 1) / (k + h - 1) - chance) > radius
        crossed += law[outside].sum()
        law = np.convolve(law * ~outside, [1 - chance, chance])
    return crossed
