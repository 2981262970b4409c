"""Section 2.2: a scalar iteration whose tails are as heavy as Theorem 2.1 allows."""

from sympy import Eq, Product, Rational, Symbol, exp

from sabounds.theory.multiplicative.constants import constants
from sabounds.theory.multiplicative.corollaries import state_tail
from sabounds.theory.multiplicative.errata import touching
from sabounds.theory.multiplicative.maximal import BOTH
from sabounds.theory.parts import Variant
from sabounds.theory.setting import PAPER, iteration, use_own_norm
from sabounds.theory.sheet import Sheet, cases, catalogued


def _specialise(sheet: Sheet) -> None:
    sheet.assumptions = (
        "x_{k+1} = x_k + a_k (Y_k x_k - x_k), so x* = 0 and err_k = x_k.",
        "The Y_k are independent: a + N with probability 1/(N + 1), and a - 1 otherwise.",
    )
    a = sheet.input("a", "the mean of Y_k", above=0, below=1)
    N = sheet.input("N", "the size of the rare jump", at_least=1)
    sheet.define("e0", sheet.input("x0", "the start", above=0))
    sheet.define("D", sheet.define("sigma", N) + sheet.define("gamma", a) - 1)


def _require_positive_iterates(sheet: Sheet, first_rate: Symbol) -> None:
    sheet.require("h", first_rate < Rational(1, 2), "the iterates stay positive")


@catalogued(
    "prop-2.2", "Proposition 2.2: the example's tails", source=PAPER, variants=BOTH, errata=touching(3, 11)
)
def example_tails(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    _specialise(sheet)
    use_own_norm(sheet)
    sheet.define("xstar", 0, tex=sheet.inputs["xstar"].tex)
    a, alpha, h, m, eps = sheet.symbols("a alpha h m eps")
    if variant == "printed":
        sheet.require("alpha", alpha > 1 / (1 - a))
        _require_positive_iterates(sheet, alpha / h)
        names = ("K1", "K2", "K1bar", "K2bar")
        K1, K2, K1bar, K2bar = (sheet.input(name, "only said to exist", above=0) for name in names)
    else:
        C1, C1_prime = sheet.symbols("C1 C1_prime")
        K1, K2, K1bar, K2bar = m, C1, m + 1, C1_prime
    state_tail(sheet, variant, K1, K2)
    sheet.state(
        "log_free_tail",
        K1bar * exp(-K2bar * eps ** (2 / (m + 1))),
        "for every eps > 0",
        left=r"P\left(\sqrt{k+h}\,x_k > \varepsilon\right)",
        left_text="P(sqrt(k + h) x_k > eps)",
    )
    return sheet


@catalogued(
    "2.2",
    "Theorem 2.2: the limit on the tail exponent",
    source=PAPER,
    variants=BOTH,
    errata=touching(12, 13, 19),
)
def tail_limit(variant: Variant) -> Sheet:
    sheet = Sheet(iteration())
    _specialise(sheet)
    alpha, h, k, D, N, x0 = sheet.symbols("alpha h k D N x0")
    z = sheet.input("z", "a_k = alpha / (k + h)^z", above=0, at_most=1)
    _require_positive_iterates(sheet, alpha / h**z)
    sheet.state(
        "tail_exponent",
        cases((2 / (1 + 2 * alpha * D), Eq(z, 1, evaluate=False)), (0, True)),
        "if sqrt(k + h) x_k has a tail bound C' exp(-C eps^beta) for all k; "
        "for z < 1 no power of k + h in place of the root has one",
        left=r"\beta",
        left_text="beta",
    )
    i = Symbol("i")
    path = x0 * Product(1 + alpha * D / (i + h) ** z, (i, 0, k - 1))
    sheet.state("rare_path", path, "if every draw is a + N", left="x_k", left_text="x_k", sign="=")
    left = {"left": r"P(\text{that path})", "left_text": "P(that path)"}
    sheet.state("rare_path_probability", (N + 1) ** -k, "over k steps", sign="=", **left)
    return sheet
