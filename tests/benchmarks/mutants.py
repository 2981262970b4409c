"""Q-learning, TD and off-policy TD as a user would write them, each with faults that can be switched on.

They draw their own samples from plain arrays, so they share no code with the kit.
"""

from types import SimpleNamespace

import numpy as np

import sabounds as sb
from sabounds.testing import assert_update_conforms

STATES, ACTIONS, DISCOUNT = 4, 2, 0.9

COMMON = ("no-op", "flipped sign", "discount 0.01 high", "discount 0.01 low", "ignored termination")
FAULTS = {
    "q-learning": (*COMMON, "min for max", "mean for max", "rate ignored", "wrong behaviour policy"),
    "linear td": (*COMMON, "residual gradient", "reward dropped", "wrong state law"),
    "off-policy td": ("discount 0.01 low", "missing importance ratio", "ratio of the first action"),
}
MUTANTS = [(algorithm, fault) for algorithm, faults in FAULTS.items() for fault in faults]


class World:
    """A random episodic MDP. Outcome j of a pair leads to state j % STATES, and the last ends the episode."""

    def __init__(self, seed):
        rng = np.random.default_rng([seed, 7])
        self.chances = rng.dirichlet(np.ones(STATES + 1), size=(STATES, ACTIONS))
        self.rewards = rng.uniform(-1, 1, self.chances.shape)
        self.behavior = rng.permuted(np.tile([0.3, 0.7], (STATES, 1)), axis=1)
        self.target = rng.dirichlet(np.ones(ACTIONS), size=STATES)
        self.features = rng.normal(size=(STATES, 3))
        table = [
            [
                [
                    (self.chances[s, a, j], j % STATES, self.rewards[s, a, j], j == STATES)
                    for j in range(STATES + 1)
                ]
                for a in range(ACTIONS)
            ]
            for s in range(STATES)
        ]
        self.mdp = sb.MDP.from_gymnasium(SimpleNamespace(P=table, initial_state_distrib=np.eye(STATES)[0]))
        moves = np.einsum("sa,saj->sj", self.behavior, self.chances)
        moves[:, 0] += moves[:, STATES]
        self.stationary = np.linalg.matrix_power(moves[:, :STATES], 500)[0]

    def draw(self, states, policy, rng):
        actions = pick(policy[states], rng)
        outcomes = pick(self.chances[states, actions], rng)
        return actions, self.rewards[states, actions, outcomes], outcomes % STATES, outcomes == STATES

    def problem(self, algorithm):
        if algorithm == "q-learning":
            return sb.QLearning(self.mdp, discount=DISCOUNT, behavior=self.behavior)
        if algorithm == "linear td":
            return sb.TD(self.mdp, discount=DISCOUNT, policy=self.behavior, features=self.features)
        return sb.OffPolicyTD(self.mdp, discount=DISCOUNT, behavior=self.behavior, target=self.target)

    def step(self, algorithm, fault=None):
        """A vectorized step."""
        discount = DISCOUNT + {"discount 0.01 high": 0.01, "discount 0.01 low": -0.01}.get(fault, 0)
        gain = {"no-op": 0, "flipped sign": -1}.get(fault, 1)

        def weight(ended):
            return discount * (1 if fault == "ignored termination" else ~ended)

        def q_learning(q, rate, rng):
            rows, s = np.arange(len(q)), rng.integers(STATES, size=len(q))
            a, r, after, ended = self.draw(
                s, self.behavior[:, ::-1] if fault == "wrong behaviour policy" else self.behavior, rng
            )
            best = {"min for max": np.min, "mean for max": np.mean}.get(fault, np.max)(q[rows, after], axis=1)
            q[rows, s, a] += (
                gain * (0.1 if fault == "rate ignored" else rate) * (r + weight(ended) * best - q[rows, s, a])
            )

        def linear_td(x, rate, rng):
            s = rng.choice(
                STATES,
                len(x),
                p=np.eye(STATES)[0] / 2 + self.stationary / 2
                if fault == "wrong state law"
                else self.stationary,
            )
            _, r, after, ended = self.draw(s, self.behavior, rng)
            slope = self.features[s] - (weight(ended) * self.features[after].T).T
            error = r * (fault != "reward dropped") - (slope * x).sum(axis=1)
            return x + gain * rate * error[:, None] * (
                slope if fault == "residual gradient" else self.features[s]
            )

        def off_policy_td(q, rate, rng):
            rows, s = np.arange(len(q)), rng.integers(STATES, size=len(q))
            a, r, after, ended = self.draw(s, self.behavior, rng)
            then, ratios = pick(self.behavior[after], rng), self.target / self.behavior
            ratio = {"missing importance ratio": 1, "ratio of the first action": ratios[s, a]}.get(
                fault, ratios[after, then]
            )
            q[rows, s, a] += rate * (r + weight(ended) * ratio * q[rows, after, then] - q[rows, s, a])

        return {"q-learning": q_learning, "linear td": linear_td, "off-policy td": off_policy_td}[algorithm]


def pick(laws, rng):
    return (laws.cumsum(axis=1)[:, :-1] < rng.random((len(laws), 1))).sum(axis=1)


def fails(algorithm, fault, seed):
    """Whether the kit's defaults fail this code. Each seed has its own MDP."""
    world = World(seed)
    try:
        assert_update_conforms(
            world.step(algorithm, fault), world.problem(algorithm), vectorized=True, seed=seed
        )
    except AssertionError:
        return True
    return False
