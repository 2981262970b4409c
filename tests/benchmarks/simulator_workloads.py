"""The simulator's workloads: each as a problem, and as the arrays that the peers read."""

from dataclasses import dataclass, field

import numpy as np

import sabounds as sb

DISCOUNT = 0.9
LAKE = "SFFFFHFHFFFHHFFG"


@dataclass
class Workload:
    name: str
    rule: str
    problem: sb.Problem
    stepsize: sb.Stepsize
    scale: float
    """The envelope is scale (h / (k + h))^(1/4), which few paths cross."""
    arrays: dict = field(default_factory=dict)

    def schedule(self, steps):
        """The rates, and the radius after each step."""
        k, h = np.arange(steps + 1.0), float(self.stepsize.h)
        return self.stepsize(k[:-1]), self.scale * (h / (k + h)) ** 0.25


def alias_tables(laws):
    """Vose's method, for each row."""
    kept, alias = laws * laws.shape[1], np.zeros(laws.shape, np.int32)
    for shares, others in zip(kept, alias, strict=True):
        small, large = list(np.flatnonzero(shares < 1)), list(np.flatnonzero(shares >= 1))
        while small and large:
            short, donor = small.pop(), large.pop()
            others[short] = donor
            shares[donor] -= 1 - shares[short]
            (small if shares[donor] < 1 else large).append(donor)
        shares[small + large] = 1
    return kept, alias


def lake(name, rule, chances):
    """Slippery 4x4 FrozenLake, all 64 pairs, where `chances` are those of each pair's three moves."""
    moves, following = [(0, -1), (1, 0), (0, 1), (-1, 0)], np.empty((16, 4, 3), np.int32)
    transitions = np.zeros((16, 4, 16))
    for state, action, slip in np.ndindex(following.shape):
        row, column = np.clip(np.add(divmod(state, 4), moves[(action + slip - 1) % 4]), 0, 3)
        following[state, action, slip] = state if LAKE[state] in "HG" else 4 * row + column
        transitions[state, action, following[state, action, slip]] += chances[state, action, slip]
    rewards = np.zeros((16, 4, 16))
    rewards[:15, :, 15] = 1
    problem = sb.QLearning(sb.MDP.from_arrays(transitions, rewards, axes="sas"), discount=DISCOUNT)
    arrays = {
        "following": following.ravel(),
        "reward": np.take_along_axis(rewards, following, axis=2).ravel(),
        "cuts": chances.cumsum(axis=2).reshape(64, 3).T[:2].copy(),
    }
    return Workload(name, rule, problem, sb.Stepsize.parse("190/(k+400)"), 1.5, arrays)


def chain(rng):
    transitions, rewards = rng.dirichlet(np.ones(50), 50), rng.random(50)
    features = rng.normal(size=(50, 8))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    mdp = sb.MDP.from_arrays(transitions, rewards)
    problem = sb.TD(mdp, discount=DISCOUNT, features=features, sampling="trajectory")
    kept, alias = alias_tables(transitions)
    arrays = {"features": features, "reward": rewards, "kept": kept.ravel(), "alias": alias.ravel()}
    return Workload("W4 linear TD", "td", problem, sb.Stepsize.parse("20/(k+200)"), 2.0, arrays)


def workloads():
    rng = np.random.default_rng(0)
    return [
        Workload("W1 scalar", "scalar", sb.load("example:p3"), sb.Stepsize.parse("3.2/(k+240)"), 1.5),
        Workload(
            "W2 Gaussian, d = 10", "gaussian", sb.load("example:p1"), sb.Stepsize.parse("10/(k+17)"), 6.0
        ),
        lake("W3 Q-learning", "q_equal", np.full((16, 4, 3), 1 / 3)),
        lake("W3, general probabilities", "q_general", rng.dirichlet(np.ones(3), (16, 4))),
        chain(rng),
    ]
