"""Problems with a known mean square, for the tests and the benchmark of the moment bounds."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace

import numpy as np

import sabounds as sb
from sabounds.bounds.moments import MixingMoments, PoissonMoments
from sabounds.model.moment_assumptions import Mixing, MomentAssumptions
from sabounds.model.promise import Promise, Run
from sabounds.model.view import View
from sabounds.problems.views import derive

PROBLEMS = {
    "A": sb.Linear(
        matrices=[1.5, 1.5, -1.5, -1.5],
        vectors=[1, -1, 1, -1],
        probabilities=[1 / 6, 1 / 6, 1 / 3, 1 / 3],
        start=5,
    ),
    "B": sb.Linear(
        matrices=[0.1, -1.1], vectors=[-1, 1], transition_matrix=[[0.95, 0.05], [0.05, 0.95]], start=5
    ),
    "C": sb.QLearning(
        sb.MDP.from_arrays(
            [[[0.9, 0.1], [0.2, 0.8]], [[0.1, 0.9], [0.8, 0.2]]], [[1, 0], [0, 0.5]], axes="sas", start=[1, 0]
        ),
        discount=0.5,
        sampling="trajectory",
    ),
}


@dataclass(frozen=True)
class Row:
    """A true mean square, and over it Theorems 1, 2 (c2 = c), 2 (best), 3 and 4 with generic constants."""

    case: str
    stepsize: str
    steps: int
    truth: float
    ratios: tuple


# Computed step by step, by other code than this package's. None: the stepsize is too large for the theorem.
ROWS = [
    Row("A", "0.001", 40_000, 1.002e-3, (1.09, 2.00, 1.09, 1.10, 57.9)),
    Row("A", "4/(k+4000)", 10**5, 1.063e-4, (1.03, 349, 1.53, 1.04, 429)),
    Row("A", "1/(k+1000)", 10**5, 0.2479, (1.00, 10.0, 1.26, 1.00, 10.1)),
    Row("A", "0.25/(k+10000)^0.6", 10**5, 2.419e-4, (1.05, 2.23, 1.14, 1.05, 129)),
    Row("B", "0.001", 40_000, 1.953e-2, (1.86, 2.48, 1.88, 10.3, None)),
    Row("B", "4/(k+4000)", 10**5, 1.073e-3, (1.17, 38.2, 2.25, 7.46, 1.7e5)),
    Row("B", "1/(k+1000)", 10**5, 0.2585, (1.06, 9.80, 1.56, 1.26, 112)),
    Row("B", "0.25/(k+10000)^0.6", 10**5, 4.627e-3, (1.36, 2.65, 1.92, 7.91, None)),
    Row("C", "0.0002", 10**6, 2.9e-6, (680, 700, 680, 5.7e4, None)),
    Row("C", "64/(k+320000)", 10**6, 7.1e-7, (880, 2.2e4, 2900, 1.8e4, None)),
]


def generic_constants(case):
    """The constants that treat the error as one vector, by the names of the catalogue."""
    scalar = {"gamma": 0.5, "l": 1, "u": 1, "S": 1, "e0": 5, "d0": 1}
    if case == "A":
        noise = {"d1": 1.5, "g1": 1.5, "m0": 1, "m1": math.sqrt(2)}
        return scalar | noise | {"h0": 0, "h1": 0, "n0": 0, "n1": 0, "C": 1e-30, "rho": 1e-30}
    if case == "B":
        noise = {"d1": 1.1, "g1": 1.1, "m0": math.sqrt(19), "m1": 0.6 * math.sqrt(19)}
        return scalar | noise | {"h0": 10, "h1": 6, "n0": 1, "n1": 0.6, "C": 0.5, "rho": 0.9}
    chain = PROBLEMS["C"].pair_chain.toarray()
    limit = np.linalg.matrix_power(chain, 100)
    deviation = np.linalg.inv(np.eye(4) - chain + limit) - limit
    gamma = 1 - 0.5 * limit.min()
    lower = gamma / (1 - 1 / 16)
    jumps = abs(deviation[None] - (chain @ deviation)[:, None])[chain > 0].max()
    return {
        "gamma": gamma,
        "l": lower,
        "u": 1,
        "S": (math.log(4) / -math.log(lower) - 1) / lower**2,
        "e0": abs(PROBLEMS["C"].solution).max(),
        **dict.fromkeys(("n0", "h0"), 0),
        **dict.fromkeys(("n1", "d1"), 1.5),
        **dict.fromkeys(("m0", "d0"), 0.25 * 10 / 19),
        "g1": 1,
        "h1": 1.5 * abs(deviation).max(),
        "m1": 0.5 + 1.5 * jumps,
        "C": 4,
        "rho": 0.1,
    }


def _generic_view(case):
    given = {name: Fraction(value) for name, value in generic_constants(case).items()}
    distances = [(0, 0)] if case == "A" else [(t, given["C"] * given["rho"] ** t) for t in range(1, 150)]
    assumptions = MomentAssumptions(
        lower_ratio=given["l"],
        smoothness=given["S"],
        contraction=given["gamma"],
        **dict.fromkeys(("slowest", "fastest", "drift_slope"), Fraction(1)),
        initial_error=given["e0"],
        # A's constants are root mean squares, but its worst path grows at the rate 1.5.
        growth=Fraction(3, 2) if case == "A" else given["g1"] - 1,
        step_offset=given["d0"],
        step_slope=given["d1"],
        jump_offset=given["m0"],
        jump_slope=given["m1"],
        poisson_offset=given["h0"],
        poisson_slope=given["h1"],
        mixing=Mixing(tuple(distances), given["n0"], given["n1"]),
    )
    return View(assumptions)


def _closed_form(name, statement, row, **more):
    theorem, rate = sb.theorem(name), sb.Stepsize.parse(row.stepsize)
    values = generic_constants(row.case) | {"alpha": rate.alpha, "h": rate.h, "xi": rate.z, "k": row.steps}
    values = {key: value for key, value in (values | more).items() if key in theorem.inputs}
    try:
        return float(theorem.evaluate(digits=8, **values)[statement])
    except sb.ConditionError:
        return math.inf


def generic_bounds(row):
    """The five bounds on the mean square of `Row.ratios`; inf where a condition fails."""
    given, view = generic_constants(row.case), _generic_view(row.case)
    run = Run(sb.Stepsize.parse(row.stepsize), row.steps, Promise(moment=Fraction(2)))
    first, third = (
        float(method(view).estimate(run).radius) ** 2 for method in (PoissonMoments, MixingMoments)
    )
    gap = 1 - given["gamma"] / given["l"]
    second = [_closed_form("talk-moments", "moment", row, p=2, c2=gap * n / 10) ** 2 for n in range(10, 20)]
    if run.stepsize.is_constant:
        fourth = _closed_form("talk-constant", "mean_square", row)
    else:

        def from_step(start):
            return _closed_form("talk-falling", "mean_square", row, K=start)

        fourth = from_step(bisect_left(range(row.steps), True, key=lambda start: from_step(start) < math.inf))
    return first, second[0], min(second), third, fourth


def random_chain(rng, states, kind):
    matrix = rng.dirichlet(np.full(states, 0.5), size=states)
    sticky = {"plain": matrix, "slow": np.eye(states), "near-periodic": np.roll(np.eye(states), 1, axis=1)}[
        kind
    ]
    leak = 10 ** rng.uniform(-3, -1)
    return (1 - leak) * sticky + leak * matrix


def random_linear(seed, dimension=None):
    """A linear problem whose mean matrix is Hurwitz, though its outcomes need not be."""
    rng = np.random.default_rng(seed)
    states, dimension = rng.integers(2, 5), dimension or rng.integers(1, 4)
    kind = ("independent", "plain", "slow", "near-periodic")[seed % 4]
    chain = random_chain(rng, states, "plain" if kind == "independent" else kind)
    law = np.linalg.matrix_power(chain, 2**20)[0]
    noise = rng.normal(size=(states, dimension, dimension)) * 10 ** rng.uniform(-2, 0.3)
    mean = rng.normal(size=(dimension, dimension))
    mean -= (np.linalg.eigvals(mean).real.max() + rng.uniform(0.1, 1)) * np.eye(dimension)
    return sb.Linear(
        matrices=mean + noise - np.tensordot(law, noise, 1),
        vectors=rng.normal(size=(states, dimension)),
        transition_matrix=chain,
        sampling="stationary" if kind == "independent" else "trajectory",
        start=rng.normal(size=dimension) * 10 ** rng.uniform(-1, 1),
    )


def random_mdp(rng, states, actions):
    """With terminations, rare transitions and rewards that depend on the next state."""
    transitions = rng.dirichlet(np.full(states + 1, 0.4), size=(states, actions)) + 1e-3
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards = rng.uniform(-1, 1, size=transitions.shape)
    table = {
        s: {
            a: [(transitions[s, a, t], t % states, rewards[s, a, t], t == states) for t in range(states + 1)]
            for a in range(actions)
        }
        for s in range(states)
    }
    return sb.MDP.from_gymnasium(
        SimpleNamespace(P=table, initial_state_distrib=rng.dirichlet(np.ones(states)))
    )


def moment_views(problem):
    return [
        view
        for view in derive(problem, ["moment_constants"]).views
        if isinstance(view.assumptions, MomentAssumptions)
    ]


def worst_mean_square(problem, stepsize, steps):
    """The exact mean square from the worst first state."""
    if problem.independent:
        return sb.exact_mean_square(problem, stepsize, steps=steps)
    states = problem.mdp.states if problem.kind == "td" else len(problem.probabilities)
    return max(sb.exact_mean_square(problem, stepsize, steps=steps, first=first) for first in np.eye(states))


def ratios_to_the_truth(seed):
    """Every recursion's bound over the exact mean square, on a random problem and several runs."""
    problem, rng = random_linear(seed), np.random.default_rng([seed, 1])
    (view,) = moment_views(problem)
    given = view.assumptions
    speed = float(given.slowest / view.rate_scale)
    calm = float(given.slowest) / float(1 + given.poisson_slope + given.step_slope) ** 2
    for power in (0, 0.6, 1):
        first = float(view.rate_scale) * calm * 10 ** rng.uniform(-2.5, 0)
        offset = float(f"{rng.uniform(0.5, 4) / (first * speed):.3g}")
        stepsize = sb.Stepsize(alpha=f"{first * offset**power:.3g}", h=offset, z=power)
        steps = int(min(offset * 10 ** rng.uniform(-1, 1.5), 1e9)) + 1
        truth, run = (
            worst_mean_square(problem, stepsize, steps),
            Run(stepsize, steps, Promise(moment=Fraction(2))),
        )
        for method in (PoissonMoments(view), MixingMoments(view)):
            if method.supports(run.promise):
                try:
                    yield float(min(method.estimate(run).radius, 10**100)) ** 2 / truth
                except sb.UnreachableError:
                    yield math.inf


def gaussian_share(seed):
    """The true mean square at the planned step over its target, for x -> gamma x + Gaussian noise in l2."""
    rng = np.random.default_rng(seed)
    gap, noise, start = (round(10 ** rng.uniform(*span), 3) for span in ((-1.3, 0), (-1, 0), (-0.5, 1)))
    dimension = int(rng.integers(1, 20))
    problem = sb.Additive(dimension=dimension, contraction=1 - gap, noise=noise, initial_error=start)
    plan = sb.plan(problem, accuracy=0.1, mean_square=True)
    rates = plan.stepsize(np.arange(plan.samples))
    kept = np.cumprod((1 - gap * rates[::-1]) ** 2)[::-1]
    added = dimension * noise**2 * rates**2 @ np.append(kept[1:], 1)
    return (start**2 * kept[0] + added) / 0.1**2
