"""Errata of Sections 2.4 and 3 and Appendices D and E."""

from sabounds.theory.parts import Erratum

ERRATA = (
    Erratum(
        "D1",
        "FALSE",
        "Appendix D(1), gamma",
        "The contraction factor lacks a factor 1/2 and a square root. For A = -1 it is -1, and the true one"
        " is 0. For A = diag(-1, -10) it is 0.8, the true one 0.9 and the corrected one 0.9487. Some factor"
        " below 1 does exist.",
        "Take gamma = sqrt(1 - beta/(2 p_max)), or |I + beta Abar|_P itself.",
    ),
    Erratum(
        "D2",
        "FALSE",
        "Appendix D(3), sigma",
        "It has eigenvalues of P in place of their roots. With A = -8 and b = +-256 evenly it is 6, the "
        "true one 8 and the corrected one 18. It is safe when p_max >= 1.",
        "Take sigma = 2 beta sqrt(p_max) (A_max/sqrt(p_min) + b_max).",
    ),
    Erratum(
        "D3",
        "TYPO",
        "Proposition 2.4, Appendix D",
        "Part (2) has Fbar for F, part (3) has x for x_k, and the proof has x for x_1 - x_2. Also gamma may"
        " be 0.",
        "Read them as meant.",
    ),
    Erratum(
        "E1",
        "FALSE",
        "Theorem 3.3",
        "c_q depends neither on alpha nor on a numerical factor, and must. Take two states and two actions,"
        " all draws uniform, R(s, a) = s in {0, 1}, discount 0.5, Q_0 = 0, alpha = 1e8, h = 1e12, K = k = "
        "5e6 and delta = 0.05. The bound is 3.3e-8, while the squared error is near 1e-5. Raising alpha and"
        " h together leaves the error about the same and shrinks the bound, so no fixed factor repairs it.",
        "Apply Theorem 2.3 itself, or the closed form for alpha = 4/gap.",
    ),
    Erratum(
        "E2",
        "FALSE",
        "Propositions 3.1(1) and 3.3(1)",
        "The behaviour policy may give an action probability 0, and that entry never moves. With one state,"
        " pi = pi_b = (1, 0), discount 0.5, n = 1 and rho = 1, G = diag(0.5, 1). For Q-learning gamma = 1.",
        "Require that every pair is sampled.",
    ),
    Erratum(
        "E3",
        "FALSE",
        "Proposition 3.1(1)",
        "It allows discount * rho_max = 1. With one pair, discount 0.5, rho = 2, R = 1 and n = 1, Fbar(Q) ="
        " Q + 1 has no fixed point.",
        "Make the inequality strict.",
    ),
    Erratum(
        "E4",
        "TYPO",
        "Section 3.1",
        "It allows n = 0, where F is the identity.",
        "Require n >= 1.",
    ),
    Erratum(
        "E5",
        "GAP",
        "Appendix E.3",
        "The smoothing exponent 2 log d is below 2 for d <= 2, where the squared norm is not smooth. For d "
        "= 1, c_q is 0.",
        "Take max(2, 2 log d).",
    ),
    Erratum(
        "E6",
        "GAP",
        "Appendix E.2",
        "It bounds the error by 1/(1 - discount), which needs Q_0 >= 0. With R = 1 and Q_0 = -1/(1 - "
        "discount) the error is twice that. The printed sigma is still valid.",
        "Use the width W of the range of the values.",
    ),
    Erratum(
        "E7",
        "LOOSE",
        "Proposition 3.3(3), Appendix E.3",
        "sigma = 4/(1 - discount) is at least 2 W, and u* = sqrt(e) exceeds the 1/l_cM < 1 that is needed.",
        "Take sigma = W and u* = 1/l_cM.",
    ),
    Erratum(
        "E8",
        "TYPO",
        "Eq. (15)",
        "The sum starts at k, though its index counts steps within sample k. The stepsize is written as "
        "depending on (s, a), and F as acting on states alone.",
        "Sum over i from 0 to n - 1, with one stepsize, on state-action pairs.",
    ),
    Erratum(
        "E9",
        "OCR",
        "Theorem 3.1",
        "The hypothesis is garbled, and the clause on the probability is missing. The display is Theorem "
        "2.1' with n_o = m + 1, and its norm c is the sup norm.",
        "Apply Theorem 2.1 itself.",
    ),
    Erratum(
        "E10",
        "TYPO",
        "Appendices E.1 and E.2",
        "A strict matrix inequality should be weak, H is multiplied by 1 - D in place of D, and the last "
        "term at the sampled pair has the wrong sign.",
        "No constant changes.",
    ),
    Erratum(
        "E11",
        "GAP",
        "Appendix E.3",
        "The estimate of c1 drops alpha/D1. That of c3 needs alpha of order 1/gap, with D1 alpha/2 - 1 away"
        " from 0.",
        "Take alpha = 4/gap.",
    ),
)


def touching(*ids: str) -> tuple[Erratum, ...]:
    return tuple(fault for fault in ERRATA if fault.id in ids)
