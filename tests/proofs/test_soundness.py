"""False mutants of true steps. None may be proved, and nine in ten must be refuted.

The provers face each mutant with the search switched off, so that a quick counterexample cannot hide a
false proof. Each counterexample is checked again by SymPy alone.
"""

from typing import Any, NamedTuple

import sympy as sp
from sympy import Abs, Max, Min, Rational, Sum, exp, floor, log, sqrt

from sabounds.proofs import Status, check, rules

x, y, z, a, p = sp.symbols("x y z a p")
k, i = sp.symbols("k i", integer=True)
HALF = Rational(1, 2)


class Claim(NamedTuple):
    left: Any
    op: str
    right: Any
    given: tuple = ()
    by: Any = ()

    def check(self, **options):
        return check(self.left, self.op, self.right, assume=self.given, by=self.by, **options)


def held(expression):
    """Keeps SymPy from cancelling what is undefined."""
    return sp.UnevaluatedExpr(expression)


# Each is tight somewhere, or in a limit, with both sides positive, and needs every one of its conditions.
TRUE_STEPS = [
    Claim(2 * x * y, "<=", x**2 + y**2),
    Claim((x + y + z) ** 2, "<=", 3 * (x**2 + y**2 + z**2)),
    Claim(2, "<=", x + 1 / x, (x > 0,)),
    Claim(2 * x * y, "<=", a * x**2 + y**2 / a, (a > 0,)),
    Claim(1 / (1 - x), "<=", 1 + 2 * x, (x >= 0, x <= HALF)),
    Claim(1 / y, "<=", 1 / x, (x > 0, x <= y)),
    Claim(x**2, "<=", x, (x >= 0, x <= 1)),
    Claim((x**2 - 1) / (x - 1), "=", x + 1, (sp.Ne(x, 1),)),
    Claim(sqrt(x * y), "<=", (x + y) / 2, (x >= 0, y >= 0), rules.mean_inequality(x, y)),
    Claim(sqrt(x + y), "<=", sqrt(x) + sqrt(y), (x >= 0, y >= 0), rules.root_of_sum(x, y)),
    Claim(sqrt(held(x**2)), "=", x, (x >= 0,)),
    Claim(held(sqrt(x)) ** 2, "=", x, (x >= 0,)),
    Claim(x / held(x), "=", 1, (sp.Ne(x, 0),)),
    Claim(Abs(x + y), "<=", Abs(x) + Abs(y)),
    Claim(Min(x, y), "<=", a * x + (1 - a) * y, (a >= 0, a <= 1)),
    Claim(a * Max(x, y), "=", Max(a * x, a * y), (a >= 0,)),
    Claim(1 + x, "<=", exp(x), (), rules.exp_tangent(x)),
    Claim(exp(x), "<=", 1 / (1 - x), (x < 1,), rules.exp_ceiling(x)),
    Claim(exp(x), "<=", 1 + x + x**2, (x <= 1,)),
    Claim(exp(x / 2), "<=", 1 + x, (x >= 0, x <= Rational(5, 2))),
    Claim(exp(a * x), "<=", 1 - a + a * exp(x), (a >= 0, a <= 1), rules.exp_chord(x, a)),
    Claim(log(x), "<=", x / sp.E, (x > 0,), rules.log_tangent(x / sp.E)),
    Claim(log(x * y), "=", log(x) + log(y), (x > 0, y > 0)),
    Claim(log(x), "<=", log(y), (x > 0, x <= y), rules.log_monotone(x, y)),
    Claim(1 + p * x, "<=", (1 + x) ** p, (x >= -1, p >= 1), rules.bernoulli(x, p)),
    Claim(x**p, "<=", y**p, (x > 0, x <= y, p >= 0), rules.power_monotone(x, y, p)),
    Claim((x + 1) ** p, "<=", 2 ** (p - 1) * (x**p + 1), (x > 0, p >= 1), rules.power_of_sum(x, 1, p)),
    Claim(x**2 / (2 + 2 * x / 3), "<=", (1 + x) * log(1 + x) - x, (x >= 0,), rules.monotone(x, 0)),
    Claim(x - 1, "<", floor(x)),
    Claim(k, "<=", k**2),
    Claim(Sum(i, (i, 1, k)), "=", k * (k + 1) / 2, (k >= 0,), rules.induction(k)),
    Claim(Sum(1 / i, (i, 1, k)), "<=", 1 + log(k), (k >= 1,), rules.integral()),
    Claim(x * Abs(x), "<=", x**2, (), rules.cases(x)),
]

# Aimed at one engine or one side condition each.
TRAPS = [
    Claim(x**2, "<=", Rational(21, 10), (x >= 0, x <= 2)),  # A ball around 1 is not "unequal" to 1.
    Claim(x**-2, "<=", 2, (x >= HALF, x <= Rational(3, 2))),
    Claim(exp(x / 2), "<=", 1 + x, (x >= 0, x <= Rational(2513, 1000))),
    Claim(1 + x, "<", exp(x), (x >= -1, x <= 1)),
    Claim(exp(x), "<=", 1 + x, (x >= 0, x <= Rational(1, 10**20))),
    Claim(sp.pi, "<", Rational(314159265358979323846, 10**20)),
    Claim(0, "<", x**p, (x >= 0, p > 0)),
    Claim(x**p, "<", 1, (x >= 0, x < 1, p >= 0)),
    Claim(0, "<=", x**k, (k >= 0,)),
    Claim(0, "<=", x, (x**p > 0,)),  # (-1)^p is defined at p = 2.
    Claim(0, "<=", x**y, (x**p > 0, y > 0)),
    Claim(0, "<=", 1 / x**2),
    Claim(0, "<=", sqrt(x)),
    Claim(log(x), "=", log(x), (x >= 0,)),
    Claim(log(x**2), "=", 2 * log(x), (sp.Ne(x, 0),)),
    Claim(held(x**3) ** Rational(1, 3), "=", x),
    Claim(x, "<=", x**2, (x >= 0,)),
    Claim(1 / x, "<=", -1, (x >= -1, sp.Ne(x, 0)), rules.monotone(x, -1)),  # A pole on the way.
    Claim(floor(x), "<=", 0, (x >= 0,), rules.monotone(x, 0)),
    Claim(k**2, "<=", 2**k, (k >= 0,), rules.induction(k)),
    Claim(k, "<=", 3, (k >= 0, k <= 4), rules.induction(k)),
    Claim(0, "<=", k, (k >= -1,), rules.induction(k)),
    Claim(Sum(1 / i, (i, 2, k)), ">=", log(k), (k >= 2,), rules.integral()),
    Claim(Sum(i**2, (i, 1, k)), "<=", k**3 / 3, (k >= 1,), rules.integral()),
    Claim(Sum(1 / (i - 3) ** 2, (i, 1, k)), ">=", 0, (k >= 1,), rules.integral()),
    Claim(0, "<", x**2, (), rules.cases(x)),
]


def mutants(step):
    yield step._replace(left=step.left * Rational(101, 100))
    yield step._replace(right=step.right - Rational(1, 1000))
    yield step._replace(op={"<=": ">=", "<": ">=", "=": "<"}[step.op])
    yield step._replace(right=-step.right)
    yield step._replace(right=step.right + sqrt(sp.Symbol("w")))
    yield step._replace(right=step.right + 1 / sp.Symbol("w") ** 2)
    for place in range(len(step.given)):
        yield step._replace(given=step.given[:place] + step.given[place + 1 :])


FALSE_STEPS = [*(mutant for step in TRUE_STEPS for mutant in mutants(step)), *TRAPS]


def value(expression, point):
    """The value by SymPy, or None if any part is not a real number."""
    expression = sp.sympify(expression)
    if isinstance(expression, Sum):
        index, first, last = expression.limits[0]
        first, last = value(first, point), value(last, point)
        parts = [value(expression.function, point | {index.name: n}) for n in range(first, last + 1)]
        return None if None in parts or last < first - 1 else sp.Add(*parts)
    if expression.is_Atom:
        return Rational(point[expression.name]) if expression.is_Symbol else expression
    parts = [value(part, point) for part in expression.args]
    if None in parts:
        return None
    result = parts[0] if isinstance(expression, sp.UnevaluatedExpr) else expression.func(*parts)
    return result if result.is_real else None


def holds(left, op, right, point):
    sides = value(left, point), value(right, point)
    return None not in sides and bool(sp.Rel(*sides, "==" if op == "=" else op))


def test_the_original_steps_are_proved():
    assert [step for step in TRUE_STEPS if step.check(samples=0).status is not Status.PROVED] == []


def test_no_prover_accepts_a_false_step():
    assert len(FALSE_STEPS) >= 200
    assert [step for step in FALSE_STEPS if step.check(samples=0, time_limit=60)] == []


def test_false_steps_are_refuted_by_true_counterexamples():
    results = [(step, step.check(time_limit=60)) for step in FALSE_STEPS]
    refuted = [(step, result.counterexample) for step, result in results if result.status is Status.REFUTED]
    print(f"{len(refuted)} of {len(results)} false steps are refuted")
    assert len(refuted) >= 0.9 * len(results)
    for step, point in refuted:
        assert all(holds(given.lhs, given.rel_op, given.rhs, point) for given in step.given), (step, point)
        assert not holds(step.left, step.op, step.right, point), (step, point)
