"""What Appendices A and C share: one step of the iteration, measured by the Moreau envelope M.

With x = x_k - x*, g = grad M(x) and the noise w: `err` is |x|, `size` is |x|_M, `M` is M(x), `image` is
|Fbar(x_k) - x*|, `noise` is |w|, `pull` is <g, Fbar(x_k) - x_k> and `push` is <g, w>.
"""

# ruff: noqa: SIM300 (capital letters are symbols here, not constants)

import sympy as sp

from sabounds.proofs import axioms
from sabounds.proofs.paper.workbook import names
from sabounds.proofs.proof import Proof
from sabounds.proofs.steps import Step
from sabounds.theory.catalogue import theorem

gamma, gamma_tilde, mu, L, l_cs, l_cM, u_cM, l_cM2, u_cM2 = names(
    "gamma gamma_tilde mu L l_cs l_cM u_cM l_cM2 u_cM2"
)
err, size, M, M_next, image, noise, pull, push = names("err_k err_M M_k M_{k+1} image noise pull push")
_image_M, _towards, _outwards, _move, _move_s = names("image_M g_image g_x move move_s")


def assume_contraction(proof: Proof) -> None:
    contraction = theorem("assumption-2.1")["contraction"].subs("distance", err)
    proof.assume(err >= 0, image >= 0, noise >= 0, image <= contraction)


def norm_constants(proof: Proof) -> None:
    proof.claim(l_cM2 > 1)
    proof.claim(u_cM2 >= l_cM2)
    proof.claim(u_cM2 > 1)
    proof.claim(l_cM > 0)
    proof.claim(u_cM > 0)
    proof.claim(gamma_tilde >= 0)
    proof.claim(gamma_tilde * l_cM, "=", gamma * u_cM, label="gamma tilde")


def sandwich(proof: Proof) -> None:
    proof.assume(size >= 0, err >= 0)
    proof.define(M, size**2 / 2)
    proof.cite(axioms.envelope_below(size, norm=err, l_cM=l_cM), label="below")
    proof.cite(axioms.envelope_above(size, norm=err, u_cM=u_cM), label="above")
    proof.cite(axioms.LEMMA_A1, err**2 / (2 * u_cM2) <= M, label="M above")
    proof.cite(axioms.LEMMA_A1, M <= err**2 / (2 * l_cM2), label="M below")


def negative_drift(proof: Proof, rate: sp.Expr) -> Step:
    """pull <= -rate M, where rate = 2 (1 - gamma_tilde)."""
    assume_contraction(proof)
    proof.claim(M >= 0)
    shrunk = proof.chain(
        l_cM * _image_M, "<=", image, proof.cite(axioms.envelope_below(_image_M, norm=image, l_cM=l_cM)),
        "<=", gamma * err,
        "<=", gamma * u_cM * size, proof["above"],
        "=", gamma_tilde * l_cM * size, proof["gamma tilde"],
    )  # fmt: skip
    shrunk = proof.claim(_image_M <= gamma_tilde * size, by=shrunk)
    aligned = proof.cite(axioms.envelope_gradient(_towards, at=size, along=_image_M))
    euler = proof.cite(axioms.LEMMA_A1, _outwards, "=", size**2)
    proof.define(pull, _towards - _outwards)
    return proof.chain(
        pull, "<=", gamma_tilde * size**2 - size**2, shrunk, aligned, euler, "=", -rate * M, label="drift"
    )


def smooth_step(proof: Proof, a: sp.Expr, rate: sp.Expr) -> tuple[sp.Expr, list[Step]]:
    """M_{k+1} in terms of |F(x_k, Y_k) - x_k|, which is returned with the two facts about it."""
    proof.assume(_move_s >= 0, _move >= 0, l_cs * _move_s <= _move)
    smooth = axioms.envelope_smooth(
        M_next, before=M, inner=a * (pull + push), step=a * _move_s, smoothness=L / mu
    )
    cited = proof.cite(smooth)
    shorter = proof.claim(_move_s**2 <= _move**2 / l_cs**2)
    bound = (1 - a * rate) * M + a * push + a**2 * L * _move**2 / (2 * mu * l_cs**2)
    step = proof.claim(M_next <= bound, by=[cited, shorter, "drift"])
    return _move, [step, proof.cite(axioms.triangle(_move, (1, image), (1, err), (1, noise)))]
