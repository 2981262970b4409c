import itertools
import math
import random
from fractions import Fraction

import pytest

from sabounds.numeric.arithmetic import FLOAT, WIDE, ball_precision
from sabounds.numeric.step_sums import Rates, advance, geometric_cuts


@pytest.mark.parametrize("seed", range(40))
def test_block_bounds_enclose_the_plain_sums(seed):
    rng = random.Random(seed)
    z = rng.choice([Fraction(0), Fraction(1, 2), Fraction(1), Fraction(rng.randint(1, 99), 100)])
    h, c = Fraction(10 ** rng.uniform(-1, 3)), rng.uniform(0.01, 1)
    alpha = Fraction(rng.uniform(0.05, 0.99) * float(h) ** float(z))
    lo = rng.choice([0, 3, 500])
    hi = lo + rng.choice([1, 2, 7, 3000])
    rates = [float(alpha) / (k + float(h)) ** float(z) for k in range(lo, hi)]
    block = Rates(FLOAT, alpha, h, z).block(lo, hi)
    decay = math.fsum(-math.log1p(-c * a) for a in rates)
    for (lower, upper), truth in [
        (block.total, math.fsum(rates)),
        (block.squares, math.fsum(a * a for a in rates)),
        (block.decay(c), decay),
        (block.product(c), math.exp(-decay)),
    ]:
        assert lower * (1 - 1e-11) <= truth <= upper * (1 + 1e-11)


def test_one_block_of_any_length_is_nearly_exact():
    lower, upper = Rates(WIDE, Fraction(1), Fraction(1000), Fraction(1)).block(0, 10**400).total
    truth = 400 * math.log(10) + 0.5772156649015329 - math.fsum(1 / k for k in range(1, 1000))
    assert lower <= truth <= upper < lower + 1e-6


def test_a_first_rate_of_exactly_one_stays_finite_in_arb():
    with ball_precision() as ball:
        rates, one = Rates(ball, Fraction(1, 10), Fraction(1, 10), Fraction(1)), ball.number(1)
        assert rates.block(0, 1).product(one)[1] < 1e-30
        lower, upper = rates.block(0, 5).product(one)
        assert lower == 0
        assert upper < 1


@pytest.mark.parametrize("stop", [1, 2, 1000, 10**18, 10**400])
def test_cuts_are_few_and_fine_at_the_end(stop):
    cuts = geometric_cuts(0, stop, 17)
    assert (cuts[0], cuts[-1]) == (0, stop)
    assert all(a < b for a, b in itertools.pairwise(cuts))
    assert len(cuts) < 200
    assert stop - cuts[-2] <= max(1, (stop + 17) // 90)


def test_advance_handles_tiny_and_huge_widths():
    assert advance(10**40, 0, 1e-30) - 10**40 == pytest.approx(1e10)
    assert math.log(advance(1, 1, 100.0)) == pytest.approx(100 + math.log(2))
