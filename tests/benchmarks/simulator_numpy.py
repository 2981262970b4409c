"""Tuned NumPy peers: all paths at once, in place, on the fastest generator.

Each rule returns two functions: one takes a step and gives what the envelope is compared with, and one
gives the errors. For Q-learning only the touched entry meets the envelope, which favours the peer.
"""

import numpy as np
from simulator_workloads import DISCOUNT


def scalar(workload, paths, rng):
    x, size, signs = np.ones(paths), np.ones(paths), []

    def step(rate):
        if not signs:
            bits = np.unpackbits(np.frombuffer(rng.bytes(2 * paths), np.uint8)).view(np.int8)
            signs.extend((2 * bits - 1).astype(float).reshape(16, paths))
        np.add(size, 1, out=size)
        np.multiply(size, signs.pop(), out=size)
        np.multiply(size, rate, out=size)
        np.multiply(x, 1 - rate / 2, out=x)
        np.add(x, size, out=x)
        return np.abs(x, out=size)

    return step, lambda: abs(x)


def gaussian(workload, paths, rng):
    x, noise = np.zeros((10, paths)), np.empty((10, paths))
    x[0] = 1

    def errors():
        return np.sqrt(np.einsum("ij,ij->j", x, x))

    def step(rate):
        np.multiply(rng.standard_normal(out=noise), rate, out=noise)
        np.multiply(x, 1 - rate / 10, out=x)
        np.add(x, noise, out=x)
        return errors()

    return step, errors


def q_learning(workload, paths, rng):
    following, reward, cuts = (workload.arrays[name] for name in ("following", "reward", "cuts"))
    solution, q, base = workload.problem.solution, np.zeros(paths * 64), 64 * np.arange(paths)
    offsets, by_state = following.astype(np.intp), q.reshape(-1, 4)

    def step(rate):
        if workload.rule == "q_equal":
            outcome = rng.integers(192, size=paths)
            pair = outcome // 3
        else:
            u = rng.random(paths) * 64
            pair = u.astype(np.intp)
            u -= pair
            outcome = 3 * pair + (u > cuts[0].take(pair)) + (u > cuts[1].take(pair))
        row, entry = by_state.take((base >> 2) + offsets.take(outcome), axis=0), base + pair
        best = np.maximum(np.maximum(row[:, 0], row[:, 1]), np.maximum(row[:, 2], row[:, 3]))
        old = q.take(entry)
        q[entry] = new = old + rate * (reward.take(outcome) + DISCOUNT * best - old)
        return abs(new - solution.take(pair))

    return step, lambda: abs(q.reshape(paths, 64) - solution).max(axis=1)


def td(workload, paths, rng):
    features, reward, kept, alias = (
        workload.arrays[name] for name in ("features", "reward", "kept", "alias")
    )
    solution = workload.problem.solution
    # The iterate is stored as its error, with the solution's part folded into the reward.
    values, x = features @ solution, np.tile(-solution, (paths, 1))
    state = rng.integers(50, size=paths)
    phi = features.take(state, axis=0)

    def errors():
        return np.sqrt(np.einsum("ij,ij->i", x, x))

    def step(rate):
        nonlocal state, phi
        u = rng.random(paths) * 50
        slot = u.astype(np.intp)
        entry = 50 * state + slot
        following = np.where(u - slot < kept.take(entry), slot, alias.take(entry))
        phi_next = features.take(following, axis=0)
        error = (reward - values).take(state) + DISCOUNT * values.take(following)
        error += DISCOUNT * np.einsum("ij,ij->i", phi_next, x) - np.einsum("ij,ij->i", phi, x)
        phi *= (rate * error)[:, None]
        np.add(x, phi, out=x)
        state, phi = following, phi_next
        return errors()

    return step, errors


RULES = {"scalar": scalar, "gaussian": gaussian, "q_equal": q_learning, "q_general": q_learning, "td": td}


def runner(workload, paths, steps, checkpoints):
    rates, radii = workload.schedule(steps)

    def run():
        step, errors = RULES[workload.rule](workload, paths, np.random.Generator(np.random.SFC64(1)))
        crossed, recorded = np.zeros(paths, bool), []
        for k, rate in enumerate(rates, 1):
            crossed |= step(rate) > radii[k]
            if k % (steps // checkpoints) == 0:
                recorded.append(errors())
        return np.array(recorded), crossed

    return run
