"""Errata of Sections 2.1, 2.2 and 2.5 and Appendices A and B.

Unless they say otherwise the examples are scalar, with L = l_cs = u_cs = mu = 1, x* = 0, x_0 = 1 and
delta = 0.05.
"""

from sabounds.theory.parts import Erratum

ERRATA = (
    Erratum(
        "A1",
        "FALSE",
        "Theorem 2.1(1), Proposition A.4(2)",
        "The proof uses ell_k >= 1, but ell_0 = 0. With F = (x + w)/2, w = +-1, gamma = sigma = 0.5, alpha"
        " = 4 and h = 10000, the bound at k = K = 1 is 2.87e-6 while err^2 >= 0.9992. It fails on every "
        "path for each k = K up to 505.",
        "Put max(1, ell_k^2) for ell_k^2.",
    ),
    Erratum(
        "A2",
        "FALSE",
        "Proposition 2.1",
        "The proof uses a_0 <= 1, and ell_k is defined only for h > 1. With F = +-0.1, gamma = 0, sigma = "
        "0.1, alpha = 10 and h = 2, err_1 is 3.5 or 4.5 against B_1 = 1.111.",
        "Require alpha <= h and h > 1. Condition A.1 implies both.",
    ),
    Erratum(
        "A3",
        "FALSE",
        "Corollary 2.1.2, Eq. (6)",
        "The bound divides by log k, which is undefined at k = 0 and zero at k = 1. With a = 0.5, N = 1, "
        "alpha = 3 and h = 500, x_1 is never 0, so at k = 1 the probability is 1 for every eps.",
        "Require k >= 2.",
    ),
    Erratum(
        "A4",
        "GAP",
        "D4 and theta",
        "A start at x* makes D4 infinite and theta zero, and a closer start can give a worse bound. With "
        "gamma = 0.5, sigma = 0.7, alpha = 2.5, h = 300 and k = 1e6, Corollary 2.1.1 gives 5.8e6 for e0 = "
        "1 and 1.2e22 for e0 = 0.01.",
        "Any positive e0 >= err_0 serves in the proof; minimise over it.",
    ),
    Erratum(
        "A5",
        "GAP",
        "Lemma A.3",
        "The estimate of T6 drops a factor theta, which may exceed 1. With gamma = 0.25, sigma = 0.01, "
        "alpha = 2, h = 100 and T_k = 1, theta is 468.75, and T6 at k = 1000 is 1311.9 against a claimed "
        "21.75. The lemma survives because Eq. (24) had put D2 for the smaller b.",
        "Keep c3. Carry b through the recursion and use theta b <= D2/128.",
    ),
    Erratum(
        "A6",
        "GAP",
        '"2 alpha D is an integer without loss of generality"',
        "Raising sigma also moves D1, D2, theta and h_min. With gamma = 0.5, sigma = 0.51 and alpha = 2.5,"
        " sigma becomes 0.7 and h_min rises from 252.004 to 291.6, which excludes h = 260.",
        "Keep sigma, and raise D to Dbar in B_k alone.",
    ),
    Erratum(
        "A7",
        "TYPO",
        "c1'",
        "It has sigma where the proof gives sigma^2. This is harmless, as D = 0 forces sigma <= 1. In the "
        "example of A1, c1' is 576 in place of 320.",
        "Put sigma^2.",
    ),
    Erratum(
        "A8",
        "FALSE",
        '"D0 lies in (0, 1)"',
        "gamma = 0.25 gives D0 = 1.5. Nor is a_0 <= D0 the reason that T3 >= 0. No result is affected.",
        "D0 lies in (0, 2], and T3 >= 0 because a_0 D0 < 1/8.",
    ),
    Erratum(
        "A9",
        "FALSE",
        "Lemma A.5, case beta1 < 0",
        "Increasing steps break it: beta1 = -1, beta2 = 1, w_0 = 0 and the steps 0.5, 10 give w_2 = 5.5 > "
        "1. Its proof also multiplies an inequality by the negative beta2/beta1, and so claims w_1 = 0.5 "
        "<= 0.393.",
        "Assume -beta1 a_k <= 1 for all k. Then w_{k+1} lies between w_k and -beta2/beta1.",
    ),
    Erratum(
        "A10",
        "TYPO",
        "Assumption 2.3'",
        "Eqs. (3) and (4) add up to Assumption 2.3 with 2 sigma. With F = y x, y = 1 with probability 0.9 "
        "and -1 otherwise, the noise at x = 10 reaches 18, above sigma (1 + x) = 11.",
        "Take sigma = 2 max(L_c, sup_y |F(0, y)|).",
    ),
    Erratum(
        "A11",
        "GAP",
        "Proposition 2.2",
        "It assumes a_0 < 1/2, but applies Theorem 2.1, which needs Condition A.1. With a = 0.5, N = 1 and"
        " alpha = 3 it allows h = 7, while h_min > 216 for every mu.",
        "Restart at a step k0 with k0 + h >= h_min and e0 = B_k0. The iterates before it are bounded.",
    ),
    Erratum(
        "A12",
        "GAP",
        "proof of Theorem 2.2(2)",
        "It uses exp(x) <= 1 + x, which fails for every x > 0. Lemma B.2 also needs c > 1.",
        "Use exp(x/2) <= 1 + x on [0, 2.5].",
    ),
    Erratum(
        "A13",
        "FALSE",
        "remark after Theorem 2.2",
        "For z < 1 the theorem excludes tails exp(-C eps^beta), not every tail lighter than polynomial: "
        "each moment of x_k decays faster than any power of k. With a = 0.5, N = 1, z = 0.5, alpha = 0.4 "
        "and h = 1, E (sqrt(k + h) x_k)^p peaks at 2.44 for p = 2 and at 6.3e7 for p = 10.",
        'Say "Weibull tails".',
    ),
    Erratum(
        "A14",
        "GAP",
        "proof of Proposition A.4",
        "A stage can start the next only if it is non-decreasing, which is never checked. It is so when 2 "
        "alpha D is an integer. In the example of A6, without rounding, stage 1 is 3521, 7090 and 167 at k"
        " = 0, 1e3 and 1e6.",
        "With Dbar, a_k^j (k - 1 + h)^(m-1) is non-decreasing for j < m, and X a_0 c2 >= 1.",
    ),
    Erratum(
        "A15",
        "LOOSE",
        "c1",
        "A factor (alpha/(h - 1))^(m-1), below 15^(1-m), is dropped without mention, and 2 * 16^m becomes "
        "32^m. The loss is 3.7e7 in the example of A3 (m = 4), and 2.5e1237 in one with m = 298.",
        "Use the stages of the bootstrap as they are.",
    ),
    Erratum(
        "A16",
        "LOOSE",
        "c1''",
        "The statement has 64^(m+1), eight times the 8^(2m+1) that the proof gives.",
        "Divide c1'' by 8.",
    ),
    Erratum(
        "A17",
        "LOOSE",
        "c2, c3, c4 and D1",
        "The same proof gives c2/(1 + D4), c3 theta b/D2 (at most c3/128) and c4 (b/D2) D4/(1 + D4). It "
        "also doubles D1 by a Cauchy-Schwarz step that is not needed, since T2 is bounded almost surely.",
        "Not applied.",
    ),
    Erratum(
        "A18",
        "TYPO",
        "Theorem 2.1, Eqs. (14), (19) and (24)",
        'Eq. (14) should end in ">= 1 - delta - delta\'", and the display before it lacks the log k term. '
        "Eq. (19) has a supremum over k on one side and k on the other. Theorem 2.1 omits Assumption 2.3. "
        'The last "=" of Eq. (24) is an inequality. Z_0 is written with x_k.',
        'Read Eq. (19) as "for all k >= K", Z_0 with x_0, and the rest as described.',
    ),
    Erratum(
        "A19",
        "OCR",
        "Proposition 2.1, Lemma A.5, A.5.7 and B.1",
        'The display of Proposition 2.1 is garbled. Probably also damaged: "k\' > 0" for "k\' >= 0" in '
        "c1'' (valid either way), u^2 for u^(2m) in A.5.7, -beta1/beta1 in Lemma A.5, and sums in B.1 "
        "that start at i = k for k_eps or k_0.",
        "Take Proposition 2.1 from A.5.1, and the rest as described.",
    ),
)


def touching(*numbers: int) -> tuple[Erratum, ...]:
    return tuple(ERRATA[number - 1] for number in numbers)
