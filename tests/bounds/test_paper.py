"""The paper's theorems as methods: tuning, refusals, and the closed forms that we add to them."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

import sabounds as sb
from sabounds.model.promise import Promise, Run
from sabounds.planning.candidates import candidates

TARGET = {"accuracy": 0.1, "delta": 0.01}
OWN_NORM = {"L": 1, "l_cs": 1, "u_cs": 1, "mu": 1, "delta": "0.05", "e0": 1}


@pytest.mark.parametrize(
    ("name", "most"), [("p1", 7.57), ("p2", 10.14), ("p3", 22.8), ("p4", 278.3), ("p5", 37.8)]
)
def test_tuned_sample_sizes(name, most):
    plan = sb.plan(sb.load(f"example:{name}"), method="paper", **TARGET)
    assert plan.guarantee == "certified" and 0.97 * most < plan.log10_samples <= most


def test_the_count_is_the_least_that_the_theorem_allows():
    plan = sb.plan(sb.load("example:p3"), method="paper", **TARGET)
    choices = plan.claim.estimate.choices
    inputs = OWN_NORM | {"delta": "0.01", "mu": choices["mu"], "e0": choices["e0"]}
    inputs |= {"gamma": 0.5, "sigma": 1, "xstar": 0, "alpha": plan.stepsize.alpha, "h": plan.stepsize.h}
    before, at = (
        sb.theorem("2.1").evaluate(k=k, K=k, **inputs)["maximal_bound"]
        for k in (plan.samples * 999 // 1000, plan.samples)
    )
    assert at <= 0.01 < before


def test_the_condition_on_alpha_is_strict_and_the_advice_works():
    problem = sb.Multiplicative(dimension=1, contraction=0.95, noise=0.1, initial_error=1, solution_norm=0)
    with pytest.raises(sb.ConditionError, match="alpha must be above 20,") as refusal:
        sb.plan(problem, stepsize="20/(k+100000)", method="paper", **TARGET)
    nearest = re.search(r"meets it is (.*?);", str(refusal.value))[1]
    assert sb.plan(problem, stepsize=nearest, method="paper", **TARGET).guarantee == "certified"


def test_a_first_step_that_is_too_large_is_refused_with_the_least_offset():
    problem = sb.load("example:p2")
    with pytest.raises(sb.ConditionError, match="h >= h_min") as refusal:
        sb.plan(problem, stepsize="20/(k+100)", method="paper", **TARGET)
    least = Fraction(str(refusal.value).split()[-1])
    assert sb.plan(problem, stepsize=sb.Stepsize(alpha=20, h=least), method="paper", **TARGET).samples
    with pytest.raises(sb.ConditionError):
        sb.plan(problem, stepsize=sb.Stepsize(alpha=20, h=least * 0.97), method="paper", **TARGET)


def largest_over_steps(id, name, first, inputs):
    steps = {first, *(first + int(gap) for gap in np.geomspace(1, 1e12, 50))}
    return max(sb.theorem(id).evaluate(k=k, K=first, **inputs)[name] for k in steps)


@pytest.mark.parametrize("first", [0, 40, 10**7])
@pytest.mark.parametrize("sigma", ["0.3", "0.5", "0.9"])
@pytest.mark.parametrize(("id", "name"), [("2.1", "maximal_bound"), ("bootstrap", "last_stage")])
def test_the_multiplicative_supremum_covers_every_later_step(id, name, sigma, first):
    inputs = OWN_NORM | {"gamma": 0.5, "sigma": sigma, "xstar": 0, "alpha": 3, "h": 500}
    supremum = sb.theorem(f"{id}-sup").evaluate(K=first, span="inf", **inputs)["supremum"]
    largest = largest_over_steps(id, name, first, inputs)
    assert largest <= supremum and (supremum < 1.3 * largest or first < 500)


@pytest.mark.parametrize("first", [0, 40, 10**7])
@pytest.mark.parametrize(("name", "z"), [("maximal", "1"), ("maximal", "0.6"), ("ville", "1")])
def test_the_additive_supremum_covers_every_later_step(name, z, first):
    inputs = OWN_NORM | {"gamma": 0.5, "sigma": 1, "c_d": 1, "alpha": 3, "h": 10**5, "z": z}
    supremum = sb.theorem("2.3-sup").evaluate(K=first, span="inf", **inputs)[f"{name}_supremum"]
    assert supremum / 2 < largest_over_steps("2.3", name, first, inputs) <= supremum


@pytest.mark.parametrize("dimension", [1, 2, 30, 1000])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_the_sup_norm_noise_constant_against_the_exact_gaussian_integral(dimension, share):
    def integrand(x):
        log_density = math.log(2 * dimension) + stats.norm.logpdf(x)
        return math.erf(x / 2**0.5) ** (dimension - 1) * math.exp(log_density + share * x * x / 2)

    exact = math.log(integrate.quad(integrand, 0, 60, points=[1, 3, 6])[0])
    ours = -float(sb.theorem("noise").evaluate(d=dimension, inv_p=0)["c_d"]) / 2 * math.log1p(-share)
    assert exact - 1e-9 <= ours < 4 * exact


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, 40, math.inf])
def test_the_norm_constants_are_attained(p):
    table = sb.theorem("norms").evaluate(d=50, inv_p=0 if p == math.inf else 1 / Fraction(p))
    vectors = np.vstack([np.ones(50), np.eye(50)[0], np.random.default_rng(0).normal(size=(99, 50)) ** 3])
    ratios = np.linalg.norm(vectors, p, axis=1) / np.linalg.norm(vectors, float(table["r"]), axis=1)
    assert (ratios.min(), ratios.max()) == pytest.approx((float(table["l_cs"]), float(table["u_cs"])))


@pytest.mark.parametrize("name", ["p1", "p2", "p3", "p5", "multiplicative", "l1", "l3"])
def test_the_floor_that_lets_best_skip_the_paper_is_below_its_bound(name):
    promise, keys = Promise(delta=Fraction(1, 100)), {"contraction": 0.5, "noise": 1, "initial_error": 1}
    problem = sb.Additive(norm=name, dimension=40, **keys) if name[0] == "l" else sb.load(f"example:{name}")
    for method in candidates(problem, "best", promise):
        if method.family == "paper" or method.tightens_paper:
            run = Run(method.proposals(promise, None, 10**13)[0].stepsize, 10**13, promise)
            radius = method.estimate(run).radius
            assert 0 < method.least_radius(run) <= radius
            assert 0 < method.least_tuned_radius(promise, run.steps) <= radius
