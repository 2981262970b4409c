"""The power of the testing kit, its false alarms, and its speed."""

import time
from functools import partial

import numpy as np
from measure import header, row, seconds
from mutants import FAULTS, MUTANTS, fails

import sabounds as sb
from sabounds.testing import assert_update_conforms, on_transitions


@on_transitions
def q_learning(q, rate, t):
    q[t.state, t.action] += rate * (
        t.reward + 0.9 * (not t.terminated) * q[t.next_state].max() - q[t.state, t.action]
    )


if __name__ == "__main__":
    header("algorithm", "fault", "caught, of 20")
    for algorithm, fault in MUTANTS:
        row(algorithm, fault, sum(fails(algorithm, fault, seed) for seed in range(20)))
    header("correct code", "false alarms, of 200")
    for algorithm in FAULTS:
        row(algorithm, sum(fails(algorithm, None, seed) for seed in range(200)))
    header("pairs", "CPU seconds to check plain Python Q-learning")
    for states in (3, 30, 300):
        rng = np.random.default_rng(0)
        mdp = sb.MDP.from_arrays(
            rng.dirichlet(np.ones(states), (states, 2)), rng.random((states, 2)), axes="sas"
        )
        check = partial(assert_update_conforms, q_learning, sb.QLearning(mdp, discount=0.9))
        row(mdp.pairs, seconds(check, time.process_time))
