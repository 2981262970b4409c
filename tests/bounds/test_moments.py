"""The moment bounds against exact moments, and their blocks against single steps."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import comb

import sabounds as sb
from sabounds.bounds.moments import MomentTail, PoissonMoments
from sabounds.bounds.moments.march import March, Stage
from sabounds.bounds.moments.poisson import PoissonRecursion
from sabounds.model.promise import Promise, Run
from sabounds.numeric.arithmetic import FLOAT
from sabounds.planning.claim import replays
from tests.benchmarks.moment_cases import (
    PROBLEMS,
    ROWS,
    gaussian_share,
    generic_bounds,
    moment_views,
    random_linear,
    random_mdp,
    ratios_to_the_truth,
    worst_mean_square,
)

RING = sb.load("example:td_trajectory")
FOREST = sb.QLearning(sb.load("example:q1_forest").mdp, discount=0.9, sampling="trajectory")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.case} {row.stepsize}")
def test_the_reference_table_is_reproduced_and_the_default_is_no_worse(row):
    problem, expected = PROBLEMS[row.case], [ratio or math.inf for ratio in row.ratios]
    assert [bound / row.truth for bound in generic_bounds(row)] == pytest.approx(expected, rel=0.1)
    default = float(sb.bound(problem, steps=row.steps, moment=2, stepsize=row.stepsize).radius) ** 2
    assert 1 <= default / row.truth <= 1.01 * min(expected)
    if row.case != "C":
        first = [1, 0] if row.case == "B" else None
        exact = sb.exact_mean_square(problem, row.stepsize, steps=row.steps, first=first)
        assert exact == pytest.approx(row.truth, rel=1e-3)


def test_no_bound_falls_below_the_exact_mean_square():
    ratios = [ratio for seed in range(12) for ratio in ratios_to_the_truth(seed)]
    assert 1 <= min(ratios) < 1.01
    assert np.isfinite(ratios).mean() > 0.9


def test_a_halved_variance_is_caught():
    (view,) = moment_views(PROBLEMS["B"])
    spreads = tuple(replace(each, offset=each.offset * Fraction(7, 10)) for each in view.assumptions.spreads)
    method = PoissonMoments(replace(view, assumptions=replace(view.assumptions, spreads=spreads)))
    run = Run(sb.Stepsize.parse("4/(k+4000)"), 10**6, Promise(moment=Fraction(2)))
    assert method.estimate(run).radius ** 2 < worst_mean_square(PROBLEMS["B"], run.stepsize, run.steps)


def exact_even_moment(problem, rate, steps, order):
    """(E e^order)^(1/order) of a scalar problem from its worst first state, by the binomial theorem."""
    slopes, chain = problem.matrices[:, 0, 0], problem.transition_matrix
    pushes = slopes * problem.solution[0] - problem.vectors[:, 0]
    n, j = np.indices((order + 1,) * 2)
    step = comb(n, j) * (1 + rate * slopes[:, None, None]) ** j * (rate * pushes[:, None, None]) ** abs(n - j)
    firsts = np.eye(slopes.size)
    if chain is None:
        firsts, chain = problem.probabilities[None], np.tile(problem.probabilities, (slopes.size, 1))
    move = np.einsum("yz,ynj->znyj", chain, step).reshape(slopes.size * (order + 1), -1)
    start = np.kron(firsts, (problem.start[0] - problem.solution[0]) ** np.arange(order + 1))
    moments = np.linalg.matrix_power(move, steps) @ start.T
    return moments[order :: order + 1].sum(axis=0).max() ** (1 / order)


def test_no_bound_falls_below_an_exact_higher_moment():
    ratios = []
    for seed in range(12):
        problem = random_linear(seed, dimension=1)
        for order, rate, steps in (4, 1e-3, 300), (4, 1e-6, 10**8), (8, 1e-5, 10**7):
            bound = sb.bound(problem, steps=steps, moment=order, stepsize=rate).radius
            ratios.append(float(bound) / exact_even_moment(problem, rate, steps, order))
    assert min(ratios) >= 1
    assert np.median(ratios) < 2


@pytest.mark.parametrize("sampling", ["stationary", "trajectory"])
@pytest.mark.parametrize("features", [None, [[1, 0], [0.6, 0.8], [0, -1]]])
def test_episodic_td_stays_above_the_exact_mean_square(sampling, features):
    mdp = random_mdp(np.random.default_rng(1), 3, 2)
    problem = sb.TD(mdp, discount=0.8, policy="uniform", features=features, sampling=sampling, start=2)
    for stepsize, steps in ("0.0005", 1000), ("0.0005", 10**6), ("40/(k+100000)", 10**7):
        run = Run(sb.Stepsize.parse(stepsize), steps, Promise(moment=Fraction(2)))
        truth = worst_mean_square(problem, stepsize, steps)
        radii = [PoissonMoments(view).estimate(run).radius for view in moment_views(problem)]
        assert 1 <= min(radii) ** 2 / truth < 30


def test_a_gaussian_plan_spends_most_of_its_target():
    """The last plan has only 7 or 8 steps, so one of them is a large part of the whole."""
    assert all(0.85 <= gaussian_share(seed) <= 1 for seed in (0, 1, 72))


def single_steps(recursion, level, square, start, stop):
    """V at each step, by the inequality of that very step, with the worst speed."""
    squares = [max(square, level**2)]
    for time in range(start, stop):
        rate = recursion.rates.at(time)
        net, push = recursion.drift(time, rate, level, None).linearised(level)
        gain = rate * (push - net * squares[-1])
        squares.append(max(level**2, squares[-1] + max(recursion.slowest * gain, recursion.fastest * gain)))
    return np.array(squares)


@pytest.mark.parametrize("stepsize", ["0.0004", "6/(k+12000)", "0.04/(k+3000)^0.55"])
@pytest.mark.parametrize("fastest", [Fraction(1, 2), Fraction(1)])
def test_a_block_bounds_its_single_steps(stepsize, fastest):
    given = replace(moment_views(PROBLEMS["B"])[0].assumptions, slowest=Fraction(1, 2), fastest=fastest)
    recursion = PoissonRecursion(given, sb.Stepsize.parse(stepsize), Fraction(2), FLOAT)
    block, ratios = recursion.rates.block(0, 3000), []
    for level in (0.1, 0.3, 0.5, 2):
        for square in (0, 0.3, 2, 30):
            march = March(recursion)
            march.square = square
            crossing = march.crossing(block, level, recursion.drift(0, march.rate, level, None))
            squares = single_steps(recursion, level, square, 0, 3000)
            assert crossing.peak >= squares.max() * (1 - 1e-12)
            ratios.append(crossing.end / squares[-1])
    assert 1 - 1e-12 <= min(ratios) < 1.2


def test_the_reach_for_all_time_bounds_a_long_horizon():
    (view,) = moment_views(PROBLEMS["B"])
    march = March(PoissonRecursion(view.assumptions, sb.Stepsize.parse("4/(k+40000)"), Fraction(8), FLOAT))

    def follow(factor, blocks):
        for _ in range(blocks):
            march.follow(
                Stage(int((march.time + 40000) * factor) - 40000, math.log(march.square) / 2 - 0.05, None)
            )

    follow(1.05, 150)
    march.watch()
    at_first, for_ever = march.reach, march.final_reach()
    follow(1.01, 1000)
    assert 1.2 * at_first < march.reach <= for_ever < 2 * march.reach


def test_an_anytime_tail_holds_on_simulated_paths():
    """At a true rate of 0.2, more than 560 of 2048 has a chance below 1e-14."""
    problem, stepsize = PROBLEMS["B"], "4/(k+4000)"
    radius = float(sb.bound(problem, steps=20_000, delta=0.2, stepsize=stepsize, anytime=True).radius)

    def crossings(radius):
        radii = np.where(np.arange(40_001) >= 20_000, radius, np.inf)
        return sb.simulate(
            problem, stepsize, steps=40_000, paths=2048, envelope=radii, threads=1
        ).crossed.sum()

    assert crossings(radius) <= 560 < crossings(radius / 4)


@pytest.mark.parametrize("promise", [{"moment": Fraction(3)}, {"delta": Fraction(1, 100), "anytime": True}])
def test_a_replay_rejects_what_was_altered(promise):
    (view,) = moment_views(RING)
    method = (PoissonMoments if "moment" in promise else MomentTail)(view)
    run = Run(sb.Stepsize.parse("30/(k+6000)"), 400_000, Promise(**promise))
    found = method.estimate(run)
    radius, stages = found.radius, found.choices["stages"]
    assert replays(method, run, radius, found.choices)
    assert not replays(method, run, radius * Fraction(999, 1000), found.choices)
    assert not replays(method, replace(run, steps=399_999), radius, found.choices)
    for altered in (
        {"order": "1.5"},
        {"stages": stages[:5]},
        {"stages": stages[::-1]},
        {"stages": [[time, level, 3] for time, level, _ in stages]},
        {"stages": [[time, math.nan, lag] for time, _, lag in stages]},
        {"stages": [[time, -math.inf, lag] for time, _, lag in stages]},
    ):
        assert not replays(method, run, radius, {**found.choices, **altered})


def test_huge_counts_and_tiny_probabilities_keep_the_right_order():
    def radius(steps, **promise):
        return sb.bound(RING, steps=steps, stepsize="45/(k+2200)", **promise).radius

    assert float(radius(10**400, moment=2) / radius(10**40, moment=2) * 10**180) == pytest.approx(1, rel=0.1)
    assert 1 < radius(10**400, delta="1e-400") / radius(10**400, delta=0.01) < 1e60


@pytest.mark.parametrize(
    "name",
    ["additive", "p5", "sgd", "q1_forest", "q1_model_free", "td_model_free", "o1_retrace", "linear", "ridge"],
)
def test_every_kind_gets_a_mean_square_plan_that_bound_confirms(name):
    problem = sb.load(f"example:{name}")
    plan = sb.plan(problem, accuracy=0.1, mean_square=True)
    second, fourth = (
        sb.bound(problem, steps=plan.samples, moment=p, stepsize=plan.stepsize).radius for p in (2, 4)
    )
    assert 0.099 < second <= 0.1000001 and second <= fourth * 1.001


@pytest.mark.parametrize("problem", [RING, FOREST], ids=["td", "q-learning"])
def test_only_the_moment_bounds_answer_for_a_trajectory(problem):
    plan = sb.plan(problem, accuracy=0.1, delta=0.01)
    assert (plan.method, plan.paper_log10_samples) == ("moment-tail", None)
    assert any("loose for Q-learning" in note for note in plan.notes) == (problem is FOREST)
    with pytest.raises(sb.ConditionError, match="independent samples"):
        sb.plan(problem, accuracy=0.1, delta=0.01, method="paper")


@pytest.mark.parametrize(
    ("chain", "message"),
    [([[0, 1], [1, 0]], "periodic: it visits state 0"), ([[0.5, 0.5], [0, 1]], "reducible: from state 1")],
)
def test_a_chain_that_does_not_mix_is_refused(chain, message):
    with pytest.raises(sb.ConditionError, match=message):
        sb.plan(
            sb.Linear(matrices=[-1, -2], vectors=[1, 0], transition_matrix=chain),
            accuracy=0.1,
            mean_square=True,
        )


@pytest.mark.parametrize("steps", [10**12, 10**18, 10**400], ids=["1e12", "1e18", "1e400"])
def test_a_constant_rate_keeps_its_floor_however_long_it_runs(steps):
    def radius(steps):
        return sb.bound(PROBLEMS["B"], steps=steps, moment=2, stepsize=0.001).radius

    assert radius(steps) == pytest.approx(radius(10**6), rel=0.02)


def test_a_discount_next_to_one_has_a_bound_for_all_time():
    sizes = {"states": 3, "actions": 2, "reward_range": (0, 1), "min_probability": 0.1}
    problem = sb.QLearning(
        discount="0." + "9" * 15, sampling="trajectory", mixing_constant=2, mixing_rate=0.9, **sizes
    )
    assert sb.bound(problem, steps=10**80, delta=0.01, anytime=True, stepsize="1.5e16/(k+3e49)").radius < 0.1


def test_an_iterate_at_rest_has_no_error():
    problem = sb.Linear(matrices=[-1, -2], vectors=0, transition_matrix=[[0.5, 0.5], [0.1, 0.9]])
    assert sb.bound(problem, steps=100, delta=0.01, anytime=True, stepsize="2/(k+500)").radius == 0
