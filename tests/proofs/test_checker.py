from fractions import Fraction
from itertools import product

import pytest
import sympy as sp
from flint import fmpq
from sympy import Function, Product, Rational, Sum, cosh, exp, log, sqrt

import sabounds as sb
from sabounds.proofs import ContradictionError, Proof, axioms, check, rules
from sabounds.proofs.engines.enclose import Evaluator

x, y, z, a = sp.symbols("x y z a")
k, i = sp.symbols("k i", integer=True, nonnegative=True)
v = Function("v")
HARD = cosh(x) <= exp(x**2 / 2)  # True, and beyond every engine.


@pytest.mark.parametrize(
    ("statement", "given", "by", "method"),
    [
        (((x + y) ** 2, "=", x**2 + 2 * x * y + y**2), [], (), "identity"),
        (x * y > 0, [x > 1, y > 0], (), "signs"),
        (x * y + y * z + z * x <= x**2 + y**2 + z**2, [], (), "z3"),
        (exp(x / 2) <= 1 + x, [x >= 0, x <= 2.5], (), "Arb branch-and-bound"),
        (Sum(1 / i**2, (i, 1, k)) <= 2, [k >= 1], rules.integral(), "a sum against an integral"),
        (Product(1 + x, (i, 1, k)) >= 1 + k * x, [x >= -1], rules.induction(k), "induction"),
    ],
)
def test_a_proof_names_its_method(statement, given, by, method):
    step = check(statement, assume=given, by=by)
    assert (step.status, step.method) == ("proved", method)


def test_a_counterexample_is_exact_and_found_at_an_edge():
    step = check(x**2 < 1, assume=[x >= Rational(1, 3), x <= 1])
    assert (step.status, step.counterexample) == ("refuted", {"x": Fraction(1)})


def test_a_tested_step_is_neither_true_nor_used():
    proof = Proof(samples=50)
    first = proof.claim(HARD)
    second = proof.claim(cosh(x) - 1 <= exp(x**2 / 2) - 1, by=first)
    assert (first.status, first.samples, second.status) == ("tested", 50, "tested")
    assert not first and not proof
    assert "proved" not in repr(proof) + proof.latex()
    assert check(HARD, samples=0).status == "unknown"


def test_a_tie_is_no_evidence_for_a_strict_inequality():
    assert check(log(x * y) < log(x) + log(y), assume=[x > 1, y > 1], samples=25).status == "unknown"


def test_a_chain_shows_which_link_fails():
    proof = Proof().assume(x > 0, x < 1)
    proof.claim(x**2 < x, label="square")
    step = proof.chain(x**3, "<", x**2, "<", x, "square", "<=", x / 2)
    assert [link.status for link in step.links] == ["proved", "proved", "refuted"]
    assert str(step.statement) == "x**3 < x/2"


def test_contradictory_assumptions_are_named_and_not_kept():
    proof = Proof().assume(x > 1, z > 0)
    with pytest.raises(ContradictionError, match=r"x > 1; x\*\*2 < 1 cannot hold"):
        proof.assume(x**2 < 1)
    assert proof.claim(x < 0).status == "refuted"


def test_the_time_limit_stops_a_step_and_the_next_one_runs():
    endless = check(HARD, samples=10**7, time_limit=0.3)
    assert not endless and "time limit" in endless.notes[-1]
    assert check(x**2, ">=", 0)


def test_a_rule_is_not_used_without_its_side_condition():
    step = check(exp(x) <= 1 / (1 - x), assume=[x < 2, sp.Ne(x, 1)], by=rules.exp_ceiling(x), samples=0)
    assert not step and "x < 1 is not proved" in step.notes[0]


RULES = {
    "exp_tangent": 1, "exp_ceiling": 1, "exp_chord": 2, "exp_monotone": 2, "log_tangent": 1, "log_floor": 1,
    "log_monotone": 2, "power_monotone": 3, "exponent_monotone": 3, "bernoulli": 2, "bernoulli_root": 2,
    "power_of_sum": 3, "root_of_sum": 3, "mean_inequality": 2, "product": 4,
}  # fmt: skip


def test_every_rule_is_true_on_a_grid_that_includes_its_edges():
    strategies = {"induction", "monotone", "cases", "integral", "unfold"}
    defined = {name for name, f in vars(rules).items() if getattr(f, "__module__", "") == rules.__name__}
    assert defined == RULES.keys() | strategies
    grid = [fmpq(n, 2) for n in (-4, -2, -1, 0, 1, 2, 3, 6)]
    for name, count in RULES.items():
        rule = getattr(rules, name)(*[x] * count)
        points = [dict(zip(dict(rule.values), row, strict=True)) for row in product(grid, repeat=count)]
        inside = [
            at for at in (Evaluator(point.get) for point in points) if all(map(at.holds, rule.lemma.premises))
        ]
        # A tie between irrational numbers is undecided, and an undefined conclusion raises.
        assert {at.holds(rule.lemma.conclusion) for at in inside} - {None} == {True}, name


def test_a_step_lists_the_axioms_that_it_needs_and_no_others():
    proof = Proof().assume(a >= 0, a <= 1, y >= 0)
    cited = proof.cite(axioms.jensen(x, factor=a, log_mgf=y))
    assert cited.status == proof.status == "cited"
    assert proof.claim(x <= y).axioms == ("Jensen's inequality",)
    assert proof.claim(a * y <= y).axioms == ()
    assert proof.cite(axioms.jensen(z, factor=2 * a, log_mgf=y)).status == "unknown"
    assert proof.claim(z <= 2 * a * y).status == "refuted"


def test_induction_on_a_recursion_that_starts_at_one():
    n = sp.Symbol("n", integer=True, positive=True)
    proof = Proof(samples=50).assume(v(1) <= 1).assume(v(n + 1) <= v(n) + 1 / n, for_all=n)
    assert proof.claim(v(n) <= n).status == "tested"  # Not refuted by a division by zero at n = 0.
    assert proof.claim(v(n) <= n, by=rules.induction(n))
    assert proof.claim(v(n) <= 2).counterexample["n"] >= 3


def test_a_step_carries_its_assumptions_and_definitions_into_other_proofs():
    proof = Proof(samples=0)
    branch = proof.branch().assume(x >= 1)
    step = branch.claim(branch.define(a, x**2) >= x)
    assert not proof.branch().claim(y**2 >= y, by=step.at({x: y}))
    assert not proof.branch().assume(x >= 1).claim(a >= x, by=step)
    whole = Proof().claim(k**2 >= k)
    with pytest.raises(sb.InputError, match="integer"):
        proof.claim(x**2 >= x, by=whole.at({k: x}))


def test_a_definition_that_may_be_undefined_hides_nothing():
    proof = Proof()
    root = proof.define("r", sqrt(x))
    assert proof.claim(root**2, ">=", 0).status == "refuted"
    with pytest.raises(sb.InputError, match="declared positive"):
        proof.define(sp.Symbol("s", positive=True), x)


def test_a_theorem_brings_its_constants_and_conditions():
    D0, alpha = sp.symbols("D0 alpha")
    proof = Proof.from_theorem(sb.theorem("cor-2.1.1"))
    assert proof.claim(alpha > 1)
    assert proof.claim(D0 < 1).status == "refuted"


def test_without_z3_easy_steps_are_proved_and_hard_ones_say_why_not():
    assert check(1 + x <= exp(x), use_z3=False)
    assert check(x**2 >= x, use_z3=False).status == "refuted"
    step = check(x * y + y * z + z * x <= x**2 + y**2 + z**2, use_z3=False, samples=20)
    assert step.status == "tested" and "z3-solver" in step.notes[-1]


def test_latex_has_a_status_per_line_and_keeps_text_as_text():
    proof = Proof(r"\input{x}$").assume(x > 0)
    proof.chain(log(x), "<", x, "<", 1, label=r"}\href{")
    proof.claim(sp.Symbol(r"\def") ** 2, ">=", 0)
    latex = proof._repr_latex_()
    assert (latex.count(r"\textbf{proved}"), latex.count(r"\textbf{refuted}")) == (2, 1)
    assert not any(macro in latex for macro in (r"\input", r"\href", r"\def"))


@pytest.mark.parametrize(
    ("statement", "options", "message"),
    [
        (("x <= 1",), {}, "never evaluated"),
        ((x, "<=", "1"), {}, "never evaluated"),
        ((x == 1,), {}, "became False"),
        ((x, "=<", 1), {}, "between two sides"),
        ((x, "<", 1, ">", 0), {}, "one way"),
        ((sp.sin(x) <= 1,), {}, "does not know sin"),
        ((x <= 1 / 3,), {}, "has been rounded"),
        ((x, "<=", sp.oo), {}, "not a real number"),
        ((x <= sp.Symbol("x", real=True),), {}, "two different symbols"),
        ((Sum(x, (i, 0, y)) >= 0,), {}, "must be integers"),
        ((sp.Piecewise((1, x > 0), (2, True)), ">", 0), {}, "do not settle"),
        ((x <= 1,), {"by": rules.integral}, "must be called"),
        ((x <= 1,), {"by": rules.induction(x)}, "integer"),
        ((x <= 1,), {"by": "missing"}, "unknown label"),
        ((x <= 1,), {"time_limit": 0}, "time_limit"),
    ],
)
def test_bad_input_is_refused_by_name(statement, options, message):
    with pytest.raises(sb.InputError, match=message):
        check(*statement, **options)
