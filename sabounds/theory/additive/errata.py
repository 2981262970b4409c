"""Errata of Section 2.3 and Appendix C."""

from sabounds.theory.parts import Erratum

ERRATA = (
    Erratum(
        "C1",
        "FALSE",
        "u* in Appendix C.1, Eq. (37)",
        "The gradient is measured in the dual norm, so the envelope's norm must be compared with the "
        "contraction norm, not with its dual. As printed, rescaling the norm breaks every bound of Section"
        " 2.3. Take d = 1, the norm 0.1 |x|, F = Y ~ N(0, 1), x_0 = 0, mu = 99, a_k = 20/(k + 410000), K ="
        " k = 1e6 and delta = 1e-50. The paper allows u* = 0.001 and gives 1.315e-5, which the exactly "
        "Gaussian error exceeds with probability 3.3e-41. The unweighted l2 norm is not affected.",
        "Take u* = 1/l_cM.",
    ),
    Erratum(
        "C2",
        "GAP",
        "Theorem 2.3 at K = 0",
        "The bound divides by sqrt(K), and the proof assumes K > 0.",
        "Put max(K, 1) under the root. Step 0 is covered because c2 >= 1.",
    ),
    Erratum(
        "C3",
        "TYPO",
        "Proposition 2.3(2)",
        "The exponent of the initial error has a plus sign. The bound is true, but diverges.",
        "Put a minus sign.",
    ),
    Erratum(
        "C4",
        "TYPO",
        "Condition C.1",
        "It has D/(4 D2), and no D is defined for additive noise.",
        "Read D1/(4 D2).",
    ),
    Erratum(
        "C5",
        "TYPO",
        "Condition C.1",
        "It has 2z where Theorem 2.3 and Lemma C.2 have 4z. With z = 0.9, alpha = 0.91, h = 1000 and D1 = "
        "1, which 2z admits, the weighted sum of squared stepsizes reaches 1.35 times its cited bound 4 "
        "a_k/D1.",
        "Put 4z.",
    ),
    Erratum(
        "C6",
        "LOOSE",
        "c3 and c5",
        "The cited bound on the weighted sum of squared stepsizes has a factor 4e = 10.87 where 1 will do,"
        " and c5 has a factor e that Lemma C.2 does not produce.",
        "Put c1 D5/q for c3 and c5 (the tight variant).",
    ),
    Erratum(
        "C7",
        "LOOSE",
        "Proposition 2.3, Corollary 2.3.1",
        "c4 pays for a union bound over steps, which a bound at one step does not take.",
        "Drop c4 (the tight variant).",
    ),
    Erratum(
        "C8",
        "TYPO",
        "Section 2.3",
        "D1 is said to lie in (0, 1). It lies in (0, 2], which is all that the proof needs.",
        "Allow (0, 2].",
    ),
    Erratum(
        "C9",
        "TYPO",
        "Appendix C.2",
        'It has "delta < 0", "<= 1 - sum" for ">= 1 - sum", Z_k for Z_K, and "Proposition 2.3.1".',
        "Read them as meant.",
    ),
    Erratum(
        "C10",
        "TYPO",
        "Appendix C.3",
        "A line before Eq. (33) has 2 for 4, an l2 norm after Eq. (36) stands for the dual norm, and the "
        "products of C.3.3 have k for j.",
        "No constant changes.",
    ),
    Erratum(
        "C11",
        "OCR",
        "after Theorem 2.3",
        'In "k >= K^2" the 2 is a footnote mark.',
        "Read k >= K.",
    ),
)


def touching(*numbers: int) -> tuple[Erratum, ...]:
    return tuple(ERRATA[number - 1] for number in numbers)
