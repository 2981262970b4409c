"""Tuned JAX peers: jit, scan over steps, and vmap over paths, in float64.

The benchmark tries the variants listed for each rule and keeps the fastest. They differ in the generator
(JAX's own with one key for all paths, or xoshiro256++ written inline), in how many paths advance together,
and in unrolling. For Q-learning only the touched entry meets the envelope, which favours the peer.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from simulator_workloads import DISCOUNT

jax.config.update("jax_enable_x64", True)

SIGNS_PER_WORD = 50


def xoshiro(state):
    s0, s1, s2, s3 = state
    total, s2, s3 = s0 + s3, s2 ^ s0, s3 ^ s1
    return (s0 ^ s3, s1 ^ s2, s2 ^ (s1 << 17), (s3 << 45) | (s3 >> 19)), ((total << 23) | (total >> 41)) + s0


def generator(name, shape):
    """A function from a key to a state, and one from a state to the next and 64-bit words of this shape."""
    if name == "xoshiro":
        return lambda key: tuple(jax.random.bits(key, (4, *shape), jnp.uint64)), xoshiro

    def draw(key):
        key, used = jax.random.split(key)
        return key, jax.random.bits(used, shape, jnp.uint64)

    return lambda key: jax.random.key(jax.random.bits(key, dtype=jnp.uint32), impl=name), draw


def uniform(word):
    return lax.bitcast_convert_type((word >> 12) | np.uint64(0x3FF << 52), jnp.float64) - (1 - 2.0**-53)


def at(table, index):
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds")


# A rule gives the shape of its words per path, the first state, a step of one path, and its error.


def scalar(workload):
    def step(x, word, rates, radii):
        crossed = False
        for bit in range(SIGNS_PER_WORD):
            size = rates[bit] * (1 + abs(x))
            x = x * (1 - rates[bit] / 2) + jnp.where(word & np.uint64(1 << bit), size, -size)
            crossed |= abs(x) > radii[bit]
        return x, crossed

    return (), lambda word: jnp.ones(()), step, jnp.abs


def gaussian(workload):
    def step(x, words, rate, radius):
        x = x * (1 - rate / 10) + rate * 2**0.5 * lax.erf_inv(2 * uniform(words) - 1)
        return x, (x * x).sum() > radius**2

    return (10,), lambda words: jnp.eye(10)[0], step, jnp.linalg.norm


def q_learning(workload):
    following, reward, cuts = (workload.arrays[name] for name in ("following", "reward", "cuts"))
    solution = workload.problem.solution

    def step(state, word, rate, radius):
        # The last step's write is made first: reading and then writing would make XLA copy the table.
        q, last, value = state
        q = q.at[last].set(value, mode="promise_in_bounds")
        if workload.rule == "q_equal":
            outcome = ((word >> 32) * 192 >> 32).astype(jnp.int32)
            pair = lax.div(outcome, jnp.int32(3))
        else:
            pair, u = (word & 63).astype(jnp.int32), uniform(word)
            outcome = 3 * pair + (u > at(cuts[0], pair)) + (u > at(cuts[1], pair))
        first = 4 * at(following, outcome)
        best = jnp.maximum(*(jnp.maximum(at(q, first + a), at(q, first + a + 1)) for a in (0, 2)))
        old = at(q, pair)
        new = old + rate * (at(reward, outcome) + DISCOUNT * best - old)
        return (q, pair, new), abs(new - at(solution, pair)) > radius

    def error(state):
        return abs(state[0].at[state[1]].set(state[2]) - solution).max()

    return (), lambda word: (jnp.zeros(64), jnp.int32(0), jnp.zeros(())), step, error


def td(workload):
    features, reward, kept, alias = (
        workload.arrays[name] for name in ("features", "reward", "kept", "alias")
    )
    solution = workload.problem.solution

    def pick(word):
        return ((word & np.uint64(2**32 - 1)) * 50 >> 32).astype(jnp.int32)

    def step(state, word, rate, radius):
        x, here = state
        slot = pick(word)
        there = jnp.where(uniform(word) < at(kept, 50 * here + slot), slot, at(alias, 50 * here + slot))
        phi = at(features, here)
        x += rate * (at(reward, here) + ((DISCOUNT * at(features, there) - phi) * x).sum()) * phi
        return (x, there), ((x - solution) ** 2).sum() > radius**2

    return (
        (),
        lambda word: (jnp.zeros(8), pick(word)),
        step,
        lambda state: jnp.linalg.norm(state[0] - solution),
    )


RULES = {"scalar": scalar, "gaussian": gaussian, "q_equal": q_learning, "q_general": q_learning, "td": td}


def runner(workload, paths, steps, checkpoints, variant):
    source, together, unroll, axis = variant
    shape, first, step, error = RULES[workload.rule](workload)
    seed, draw = generator(source, (*shape, together))
    rates, radii = workload.schedule(steps)
    layout = (checkpoints, -1, SIGNS_PER_WORD) if workload.rule == "scalar" else (checkpoints, -1)
    schedule = rates.reshape(layout), radii[1:].reshape(layout)

    def one_step(carry, now):
        random, state, crossed = carry
        random, words = draw(random)
        state, out = jax.vmap(step, (axis, -1, None, None), (axis, 0))(state, words, *now)
        return (random, state, crossed | out), None

    def to_checkpoint(carry, stretch):
        carry, _ = lax.scan(one_step, carry, stretch, unroll=unroll)
        return carry, jax.vmap(error, axis)(carry[1])

    def group(key):
        random, words = draw(seed(key))
        carry = random, jax.vmap(first, -1, axis)(words), jnp.zeros(together, bool)
        (_, _, crossed), errors = lax.scan(to_checkpoint, carry, schedule)
        return errors, crossed

    compiled = jax.jit(lambda key: lax.map(group, jax.random.split(key, paths // together)))

    def run():
        errors, crossed = compiled(jax.random.key(1))
        return np.hstack(np.asarray(errors)), np.asarray(crossed).ravel()

    return run
