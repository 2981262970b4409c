"""The generator, the normals and the discrete draws. Each statistical check has false-alarm rate 1e-6."""

import numba
import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from sabounds.simulation.lanes import LANES, pointer
from sabounds.simulation.normals import TAIL_START, WIDTHS
from sabounds.simulation.streams import next_word, split_mix

LEVEL = 1e-6


def test_xoshiro_matches_the_reference_implementation():
    # The vector of the rand_xoshiro crate, for the state (1, 2, 3, 4).
    expected = [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205,
                9973669472204895162, 14011001112246962877, 12406186145184390807, 15849039046786891736,
                10450023813501588000]  # fmt: skip
    streams = np.zeros((4, LANES), np.uint64)
    streams[:, 5] = 1, 2, 3, 4
    draw = numba.njit(lambda streams: next_word(pointer(streams), 5))
    assert [draw(streams) for _ in expected] == expected


def test_split_mix_matches_the_reference_implementation_from_any_offset():
    expected = [1985237415132408290, 2979275885539914483, 13511426838097143398, 8488337342461049707]
    assert split_mix(1477776061723855037, 0, 4).tolist() == expected
    assert split_mix(1477776061723855037, 2, 2).tolist() == expected[2:]


def test_the_top_layer_of_the_ziggurat_has_the_area_of_the_others():
    areas = WIDTHS[1:-1] * np.diff(np.exp(-0.5 * WIDTHS[1:] ** 2))
    assert areas == pytest.approx(areas[0], rel=1e-8)


def normals(seed):
    """At rate 1 and contraction 0 the iterate is the noise."""
    noise = sb.Additive(dimension=1024, contraction=0, noise=1, initial_error=0)
    return sb.simulate(noise, 1, steps=1, paths=4096, seed=seed, keep_iterates=True, threads=1).iterates


def test_normals_have_the_right_body_and_no_correlation():
    draws = normals(0)
    counts = np.bincount((stats.norm.cdf(draws.ravel()) * 4096).astype(int), minlength=4096)
    assert stats.chisquare(counts).pvalue > LEVEL
    for products in (draws[1:] * draws[:-1], draws[:, 1:] * draws[:, :-1]):
        assert abs(products.mean()) * products.size**0.5 < stats.norm.isf(LEVEL / 2)


def test_normals_have_the_right_tails():
    far = np.concatenate([draws[abs(draws) > 3] for draws in map(normals, range(12))])
    total = 12 * 4096 * 1024
    for cut in (3, 3.5, TAIL_START, 4.5, 5):
        for side in (far, -far):
            assert stats.binomtest(int((side > cut).sum()), total, stats.norm.sf(cut)).pvalue > LEVEL
    beyond = abs(far[abs(far) > TAIL_START])
    assert stats.kstest(beyond, stats.truncnorm(TAIL_START, np.inf).cdf).pvalue > LEVEL


@pytest.mark.parametrize("count", [1, 2, 3, 8, 37, 1000])
def test_discrete_draws_follow_their_law(count):
    law = np.random.default_rng(count).exponential(size=count) ** 2 + 0.05
    law[1::5] = 0
    law /= law.sum()
    problem = sb.Linear(matrices=[-1], vectors=-np.arange(count), probabilities=law)
    drawn = sb.simulate(problem, 1, steps=1, paths=500_000, keep_iterates=True, threads=1).iterates
    counts = np.bincount(drawn.ravel().astype(int), minlength=count)
    assert not counts[law == 0].any()
    expected = law[law > 0] * drawn.size
    assert ((counts[law > 0] - expected) ** 2 / expected).sum() < stats.chi2.isf(LEVEL, count)
