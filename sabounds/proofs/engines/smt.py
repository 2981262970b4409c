"""z3 on polynomial clauses. It never sees a division, and its budget counts work, not seconds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from sabounds.proofs import terms as t
from sabounds.proofs.engines.rational import Polynomial, monomials, variables
from sabounds.proofs.engines.system import Clause

_COMPARISONS = {t.POSITIVE: ">", t.NONNEGATIVE: ">=", t.NEGATIVE: "<", t.NONPOSITIVE: "<=", t.NULL: "=",
                t.NONZERO: "distinct"}  # fmt: skip


class Answer(NamedTuple):
    impossible: bool
    model: dict[int, Fraction] | None = None


def solve(clauses: Sequence[Clause], integer: Sequence[bool], budget: int) -> Answer:
    """Whether the clauses contradict each other, or else values that may satisfy them."""
    import z3

    used = sorted({i for clause in clauses for condition in clause for i in variables(condition.polynomial)})
    script = "".join(f"(declare-const v{index} Real)" for index in used)
    for clause in clauses:
        options = (f"({_COMPARISONS[c.signs]} {_text(c.polynomial)} 0.0)" for c in clause)
        script += f"(assert (or false {' '.join(options)}))"
    whole = "".join(f"(assert (is_int v{index}))" for index in used if integer[index])
    answer = Answer(False)
    for tactic, extra in (("qfnra-nlsat", ""), ("smt", whole)):
        # A fresh context makes the answer independent of earlier queries.
        context = z3.Context()
        solver = z3.Tactic(tactic, context).solver()
        solver.set(rlimit=budget)
        solver.from_string(script + extra)
        verdict = solver.check()
        if verdict == z3.unsat:
            return Answer(True)
        if verdict == z3.sat:
            model = solver.model()
            values = {i: _fraction(model.eval(z3.Real(f"v{i}", context), True)) for i in used}
            answer = Answer(False, values)
            if all(value.denominator == 1 for index, value in values.items() if integer[index]):
                break
    return answer


def _fraction(value: Any) -> Fraction:
    return (value.approx(12) if hasattr(value, "approx") else value).as_fraction()


def _text(polynomial: Polynomial) -> str:
    products = []
    for coefficient, powers in monomials(polynomial):
        size = f"(/ {abs(coefficient.p)}.0 {coefficient.q}.0)"
        factors = "".join(f" v{index}" * power for index, power in powers)
        products.append(f"(* 1.0 {size if coefficient > 0 else f'(- {size})'}{factors})")
    return f"(+ 0.0 {' '.join(products)})"
