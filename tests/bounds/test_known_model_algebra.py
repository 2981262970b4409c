"""Theorem B's block algebra against step-by-step recursions, and its tails against exact laws."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from sabounds.bounds.known_model.covariance import Covariance, Response
from sabounds.bounds.known_model.flow import Flow, power_sums
from sabounds.bounds.known_model.packing import Packing
from sabounds.bounds.known_model.tails import euclidean_radius, union_radius
from tests.problems.random_models import block_methods, random_problem

CUTS = [0, 1, 7, 60, 300, 301, 1500]
RATES = ["0.05", "9/(k+30)", "0.5/(k+3)^0.6"]


def table_model(seed):
    return block_methods(random_problem("q-learning", seed))["known-model"].view.assumptions


@pytest.mark.parametrize("text", RATES)
def test_power_sums(text):
    rate = sb.Stepsize.parse(text)
    direct = [[(rate(np.arange(*ends)) ** power).sum() for power in (1, 2, 3)] for ends in pairwise(CUTS)]
    assert power_sums(rate, CUTS, 1.0, 3) == pytest.approx(np.array(direct), rel=1e-12)


@pytest.mark.parametrize("text", RATES)
def test_products_of_a_defective_matrix(text):
    rate, matrix = sb.Stepsize.parse(text), np.array([[-0.2, 0.15, 0], [0, -0.2, 0], [0.3, 0, -0.8]])
    packing = Packing(3, np.array([0, 1]))
    products, _ = Flow(matrix, 1.1, packing).products(rate, CUTS)
    for product, ends in zip(products, pairwise(CUTS), strict=True):
        direct = np.eye(3)
        for k in range(*ends):
            direct += rate(k) * matrix @ direct
        assert product == pytest.approx(packing.operator(direct), abs=1e-12)


@pytest.mark.parametrize("seed", [0, 5])
def test_packed_forms_are_the_squares_and_variances_that_they_name(seed):
    model = table_model(seed)
    x, mean = np.random.default_rng(seed).normal(size=model.size), model.mean_target
    variance = model.average @ (model.targets @ x) ** 2 - (mean @ x) ** 2
    named = [x**2, (mean @ x - x) ** 2, variance, (x - x[model.maximum.rival]) ** 2]
    packed = model.flow.packing.covariance(np.outer(x, x))
    assert model.forms @ packed.ravel() == pytest.approx(np.concatenate(named), abs=1e-12)


@pytest.mark.parametrize("text", RATES)
@pytest.mark.parametrize("seed", [1, 6])
def test_the_covariance_bound_follows_the_exact_recursion(seed, text):
    """The noise jumps up and down between blocks, which is the hard case for the times in between."""
    model, rate, random = table_model(seed), sb.Stepsize.parse(text), np.random.default_rng(seed)
    packing, identity = model.flow.packing, np.eye(model.size)
    bound = Covariance(Response(model.flow, rate(0), None, model.forms), model.size)
    exact = np.zeros_like(identity)
    for product, ends in zip(model.flow.products(rate, CUTS)[0], pairwise(CUTS), strict=True):
        noise = random.exponential(size=model.size) * 10 ** random.uniform(-2, 2)
        bound.enter(product)
        limits = bound.within(noise) * (1 + 1e-9) + 1e-12
        for k in range(*ends):
            step = identity + rate(k) * model.flow.matrix
            exact = step @ exact @ step.T + rate(k) * np.diag(noise)
            assert (model.forms @ packing.covariance(exact).ravel() <= limits).all()
        bound.leave(noise)
        assert (exact.diagonal() <= bound.packed[:, -1] * (1 + 1e-9)).all()
        if rate.is_constant:
            assert bound.packed == pytest.approx(packing.covariance(exact), rel=1e-6, abs=1e-9)


def test_hitting_bounds_every_product():
    model = table_model(4)
    product = np.eye(model.size)
    for _ in range(300):
        assert (product <= model.hitting + 1e-12).all()
        product += 0.5 * model.flow.matrix @ product


@pytest.mark.parametrize("dimension", [1, 2, 10, 100])
@pytest.mark.parametrize("delta", [0.3, 0.01, 1e-12])
def test_radii_against_gaussians(dimension, delta):
    """A Gaussian is the limit of martingales with vanishing jumps."""
    ratio = euclidean_radius(np.eye(dimension), 0.0, math.log(delta)) / stats.chi.isf(delta, dimension)
    assert 1 < ratio < (1.9 if delta > 0.1 else 1.4)
    zeros = np.zeros(2 * dimension)
    exact = stats.norm.isf(-math.expm1(math.log1p(-delta) / dimension) / 2)
    assert 1 < union_radius(zeros, zeros + 1, zeros, math.log(delta)) / exact < 1.9


@pytest.mark.parametrize("mean", [0.01, 1, 30])
def test_radii_against_a_poisson_count(mean):
    """Here the jumps decide, not the variance."""
    one = np.ones(1)
    for radius in (
        euclidean_radius(np.array([[mean]]), 1.0, math.log(1e-6)),
        union_radius(0 * one, mean * one, one, math.log(1e-6)),
    ):
        assert stats.poisson.sf(mean + radius, mean) <= 1e-6
