import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from sabounds.verification.tail import student_interval
from tests.verification.exact_laws import gaussian_problem, gaussian_radius, impossibility_example

RATE = "4/(k+10)"
QUICK = {"paths": 2048, "populations": 10, "confidence": "0.9999", "threads": 1}


@pytest.mark.parametrize(("chance", "dimension"), [(0.2, 1), (1e-9, 1), (1e-12, 1), (1e-9, 5), (1e-12, 5)])
def test_the_estimate_matches_the_exact_gaussian_law(chance, dimension):
    radius = gaussian_radius(chance, RATE, 60, dimension)
    found = sb.tail(gaussian_problem(dimension), RATE, steps=60, accuracy=radius, **QUICK)
    assert found.reliable
    assert chance / 1.5 < found.probability < 1.5 * chance
    assert found.interval[0] < chance < found.interval[1]


def test_the_impossibility_example_has_its_heavy_tail():
    # At the rate 0.2 the iterate is multiplied by 1.1 or by 0.7, so its law is binomial.
    radii, chances = [], []
    for ups in (70, 84):
        radii.append(1.1 ** (ups + 0.5) * 0.7 ** (99.5 - ups))
        chances.append(
            sb.tail(impossibility_example(), 0.2, steps=100, accuracy=radii[-1], **QUICK).probability
        )
        assert chances[-1] == pytest.approx(stats.binom.sf(ups, 100, 0.5), rel=0.4)
    # A tail exp(-C r^beta) through both points has beta near 0.15; a Gaussian one has 2.
    assert np.log(np.log(chances[1]) / np.log(chances[0])) / np.log(radii[1] / radii[0]) < 0.2


def test_splitting_agrees_with_plain_simulation_along_a_trajectory():
    problem = sb.load("example:td_trajectory")
    radius = sb.simulate(problem, "23/(k+30)", steps=100, paths=200_000, seed=1).quantile(0.998)[-1]
    found = sb.tail(problem, "23/(k+30)", steps=100, accuracy=radius, **QUICK)
    assert found.probability == pytest.approx(0.002, rel=0.3)


@pytest.mark.parametrize("steps", [0, 1, 20])
def test_an_impossible_event_gets_only_an_upper_limit(steps):
    found = sb.tail(sb.load("example:p3"), 0.01, steps=steps, accuracy=100, **QUICK)
    assert (found.probability, found.reliable) == (0, False)
    assert 0 == found.interval[0] < found.interval[1] < 0.01
    assert "at most" in str(found)


def test_divergence_and_no_noise_are_certain():
    still = sb.Additive(dimension=1, contraction=0.5, noise=0, initial_error=1)
    assert sb.tail(still, 0.1, steps=10, accuracy=0.1, **QUICK).probability == pytest.approx(1)
    assert sb.tail(sb.load("example:p3"), 1e9, steps=60, accuracy=1, **QUICK).probability == pytest.approx(1)


def test_one_dominant_population_gives_no_interval():
    assert student_interval(np.array([1e-9, *[1e-12] * 19]), 0.05) is None


def test_the_command(cli):
    flags = ("--stepsize", "3.2/(k+240)", "--steps", 50, "--accuracy", 1.3, "--paths", 1024, "--json")
    found = cli("tail", "example:p3", *flags).json
    assert 0 < found["interval"][0] < found["probability"] < found["interval"][1] < 1e-3
