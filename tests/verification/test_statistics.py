import numpy as np
import pytest
from scipy import stats

from sabounds.verification.statistics import binomial_p_value, mean_p_value, upper_limit


@pytest.mark.parametrize(("failures", "paths"), [(0, 299), (1, 512), (40, 4096), (7, 7)])
def test_the_binomial_test_and_limit_are_the_exact_ones(failures, paths):
    against = stats.binomtest(failures, paths, 0.01, alternative="greater")
    assert binomial_p_value(failures, paths, 0.01) == pytest.approx(against.pvalue)
    interval = stats.binomtest(failures, paths, alternative="less").proportion_ci(0.95)
    assert upper_limit(failures, paths, 0.05) == pytest.approx(interval.high)


def test_the_test_of_a_mean_holds_its_level_exactly_on_two_point_laws():
    for chance in (0.001, 0.1, 0.5):
        ratios = [np.repeat([1 / chance, 0], [hits, 200 - hits]) for hits in range(201)]
        rejected = np.array([mean_p_value(values) <= 0.01 for values in ratios])
        assert 0 < stats.binom.pmf(np.arange(201), 200, chance) @ rejected <= 0.01


def test_the_test_of_a_mean_sees_a_tenth_too_much():
    assert mean_p_value(1.1 * np.random.default_rng(0).chisquare(1, 20_000)) < 1e-6
