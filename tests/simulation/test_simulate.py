import _thread
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

import sabounds as sb
from sabounds.simulation import Batch
from sabounds.simulation.catalogue import dynamics_of

RATE = "30/(k+100)"
NAMES = ["p1", "p2", "p3", "p5", "q1_forest", "t1_ring", "td_trajectory", "o1_retrace", "linear", "ridge"]


def halving(x, rng):
    return 0.5 * x + rng.normal(size=x.shape)


def load(name):
    if name == "operator":
        return sb.Operator(halving, start=[1, 0, 0], solution=[0, 0, 0])
    if name == "tabular_td":
        return sb.TD(sb.load("example:t1_ring").mdp, discount=0.9)
    if name == "l3":
        return sb.Additive(norm="l3", dimension=4, contraction=0.5, noise=1, initial_error=1)
    return sb.load(f"example:{name}")


@pytest.mark.parametrize("name", [*NAMES, "operator"])
def test_a_path_depends_only_on_the_seed_and_its_number(name):
    problem = load(name)
    whole = sb.simulate(problem, RATE, steps=150, paths=700, seed=3, threads=1)
    part = sb.simulate(
        problem,
        RATE,
        steps=150,
        paths=300,
        first_path=201,
        seed=3,
        threads=2,
        checkpoints=[7, 70],
        envelope=1,
    )
    assert np.array_equal(part.errors[-1], whole.errors[-1, 201:501])
    other = sb.simulate(problem, RATE, steps=150, paths=700, seed=4, threads=1)
    assert not np.array_equal(other.errors, whole.errors)


@pytest.mark.parametrize("name", [*NAMES, "operator", "tabular_td", "l3"])
def test_crossing_agrees_with_the_errors_at_every_step(name):
    problem, options = load(name), {"steps": 300, "paths": 256, "threads": 1}
    errors = sb.simulate(problem, RATE, checkpoints=np.arange(301), **options).errors
    # Some of these radii equal a path's error, and a falling one can cross an entry that has not moved.
    radii = np.sort(errors, axis=1)[:, -1]
    radii[50::25] = np.sort(errors, axis=1)[50::25, -20]
    radii[60:70] = np.inf
    crossed = sb.simulate(problem, RATE, envelope=radii, **options).crossed
    assert np.array_equal(crossed, (errors > radii[:, None]).any(axis=0))
    assert 0 < crossed.sum() < 256


def test_the_envelope_is_checked_before_the_first_step():
    assert sb.simulate(load("p3"), RATE, steps=0, paths=5, envelope=0.5).crossed.all()
    assert not sb.simulate(load("p3"), RATE, steps=0, paths=5, envelope=1).crossed.any()


@pytest.mark.parametrize("name", ["p2", "p3", "q1_forest", "t1_ring", "operator"])
def test_divergence_is_inf_and_counts_as_crossing(name):
    run = sb.simulate(load(name), 1000, steps=3000, paths=10)
    assert run.diverged == 10
    assert run.crossed.all()
    assert run.to_dict()["quantiles"]["0.5"] == [None]


def test_an_operator_follows_the_law_of_the_same_compiled_rule():
    compiled = sb.Additive(dimension=3, contraction=0.5, noise=1, initial_error=1)
    first, second = (sb.simulate(p, RATE, steps=50).errors[-1] for p in (load("operator"), compiled))
    assert stats.ks_2samp(first, second).pvalue > 1e-6


def test_an_operator_of_the_wrong_shape_is_refused():
    with pytest.raises(sb.InputError, match="one row"):
        sb.simulate(sb.Operator(lambda x, rng: x[0], start=[1, 1], solution=[0, 0]), RATE, steps=1)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        sb.simulate(load("p3"), RATE, steps=steps, paths=128, envelope=lambda k: 10 / np.sqrt(k), threads=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(4_000_000) < 16_000_000


def test_a_sparse_model_stays_sparse():
    states = 20_000
    moves = [sparse.eye_array(states, k=1) + sparse.eye_array(states, k=1 - states), sparse.eye_array(states)]
    problem = sb.QLearning(sb.MDP.from_arrays(moves, np.ones((states, 2))), discount=0.5)
    assert dynamics_of(problem, sb.Stepsize.parse(1)).tables.size < 30 * problem.mdp.outcomes
    moved = sb.simulate(problem, 1, steps=100, paths=2, keep_iterates=True).iterates != 0
    assert (moved.sum(axis=1) > 95).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_run_that_would_take_days(threads):
    batch, before = Batch(load("p3"), RATE, threads=threads), threading.active_count()
    batch.advance(1)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        batch.advance(10**12)
    timer.join()
    assert threading.active_count() == before
    with pytest.raises(sb.InputError, match="interrupted"):
        batch.advance(10**12)


def test_clones_share_their_past_but_not_their_future():
    batch = Batch(load("td_trajectory"), RATE, paths=10)
    before = batch.advance(20)[0]
    clones = batch.select([3, 3, 7])
    assert clones.errors.tolist() == before[[3, 3, 7]].tolist()
    assert len(set(clones.advance(60)[0])) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "steps"),
        ({"steps": "1e13"}, "steps"),
        ({"paths": 0}, "paths"),
        ({"paths": 10**8, "checkpoints": 10}, "limit"),
        ({"seed": -1}, "seed"),
        ({"envelope": [1.0, 1.0]}, "needs 11"),
        ({"envelope": np.full(11, np.nan)}, "at least 0"),
        ({"checkpoints": [5, 3]}, "increase"),
        ({"checkpoints": [11]}, "from 0 to 10"),
        ({"threads": 0}, "threads"),
        ({"executor": "pool"}, "Executor"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(sb.InputError, match=message):
        sb.simulate(load("p3"), RATE, **{"steps": 10} | options)


def test_a_class_beyond_doubles_or_memory_is_refused():
    for options in ({"dimension": 10**9, "noise": 1}, {"dimension": 1, "noise": "1e400"}):
        with pytest.raises(sb.InputError, match="simulator"):
            sb.simulate(sb.Additive(contraction=0.5, initial_error=1, **options), RATE, steps=1)


def test_the_command(cli):
    done = cli("simulate", "example:p3", "--stepsize", RATE, "--steps", 500, "--envelope", 1.2, "--json")
    run = sb.simulate(load("p3"), RATE, steps=500, envelope=1.2)
    assert done.json["quantiles"]["0.99"][-1] == run.quantile(0.99)[-1]
    assert done.json["crossed"] == run.crossed.sum() > 0
