"""The values of a theorem's constants and statements, to any number of digits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from sympy.core.relational import Relational

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import real, unknown, whole
from sabounds.model.report import Report, Result
from sabounds.numeric.arithmetic import WIDE, Arithmetic, Number, mp_context, with_digits
from sabounds.numeric.evaluate import MissingInputError, Scope
from sabounds.numeric.mixed import Truth, Value, is_exact
from sabounds.numeric.text import integer_text
from sabounds.theory.display import plain
from sabounds.theory.parts import Condition, Constant, Statement

if TYPE_CHECKING:
    from sabounds.theory.theorem import Theorem

MAX_DIGITS = 20_000
"""The most digits of a value, and of an input when it is written out."""

_GUARD_DIGITS = 20
_DOUBLINGS = 3
_LARGEST_EXPONENT = 10**4000
_NO_VALUE = (ValueError, ArithmeticError, TypeError)
SMOOTHING = ("L", "l_cs", "u_cs")


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """Every constant and statement that the inputs determine. `evaluation["c1"]` reads either kind.

    Values are mpmath numbers, or ints. `conditions` holds None where an input is missing, and `needs`
    lists the missing inputs.
    """

    title: str
    variant: str
    digits: int
    constants: Mapping[str, Number]
    statements: Mapping[str, Number]
    conditions: Mapping[str, Truth]
    needs: tuple[str, ...]

    def __getitem__(self, name: str) -> Number:
        values = {**self.constants, **self.statements}
        if name not in values:
            missing = f"give {', '.join(self.needs)}, or choose" if self.needs else "choose"
            raise InputError(f"{str(name)[:40]!r} has no value here: {missing} from {', '.join(values)}")
        return values[name]

    def _texts(self, values: Mapping[str, Number]) -> dict[str, str]:
        return {name: _text(value, self.digits) for name, value in values.items()}

    def report(self) -> Report:
        verdicts = {True: "holds", False: "FAILS, so the statements are not proved", None: "not checked"}
        rows = [*self._texts(self.constants).items(), *self._texts(self.statements).items()]
        rows += [(f"condition {name}", verdicts[truth]) for name, truth in self.conditions.items()]
        sentences = [f"{self.title} ({self.variant})."]
        if self.variant == "printed":
            sentences.append("As printed, for comparison only: not a guarantee.")
        if self.needs:
            sentences.append(f"For the other values, set {', '.join(self.needs)}.")
        return Report(tuple(sentences), tuple(rows))

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "variant": self.variant,
            "constants": self._texts(self.constants),
            "statements": self._texts(self.statements),
            "conditions": dict(self.conditions),
            "needs": list(self.needs),
        }


def _text(value: Number, digits: int) -> str:
    if is_exact(value) and value.denominator == 1:
        return integer_text(value.numerator)
    mp = mp_context(digits)
    return "inf" if value == mp.inf else str(mp.nstr(with_digits(digits).number(value), digits))


def read_values(theorem: "Theorem", values: Mapping[str, object]) -> dict[str, Value]:
    """Users' values as exact numbers. Those of constants override their definitions."""
    given = dict(values)
    exact: dict[str, Value] = {}
    for name, value in given.items():
        if name in theorem.inputs:
            spec = theorem.inputs[name]
            limits = {key: getattr(spec, key) for key in ("above", "at_least", "below", "at_most")}
            exact[name] = real(name, value, **limits)
            if spec.whole:
                exact[name] = whole(name, exact[name], at_least=min(0, int(exact[name])))
        elif name in theorem.constants:
            exact[name] = float("inf") if str(value) in ("inf", "oo") else real(name, value)
        elif not (name in ("d", "p") and takes_norm(theorem)):
            raise InputError(unknown("input", name, theorem.inputs))
        if _length(exact.get(name)) > MAX_DIGITS // 4:
            raise InputError(f"{name} is past the limit of {MAX_DIGITS // 4:,} digits when written out")
    return exact


def takes_norm(theorem: "Theorem") -> bool:
    """Whether d and p may stand for the smoothing constants of the l_p norm on R^d."""
    return all(name in theorem.inputs for name in SMOOTHING)


def _length(value: Value) -> int:
    """About the number of digits of an exact value."""
    return (
        max(value.numerator.bit_length(), value.denominator.bit_length()) * 3 // 10 if is_exact(value) else 0
    )


def _guarded(digits: int) -> Arithmetic:
    """mpmath arithmetic that refuses powers whose exponent alone would fill the memory."""
    arithmetic = with_digits(digits)

    def bounded(exponent: Number) -> Number:
        if _LARGEST_EXPONENT < abs(exponent) < float("inf"):
            raise OverflowError("the exponent is too large")
        return exponent

    def power(base: Number, exponent: Number) -> Number:
        if base > 0 and abs(exponent) > 2**64:
            return arithmetic.exp(bounded(exponent * arithmetic.log(base)))
        return arithmetic.power(base, exponent)

    return replace(arithmetic, exp=lambda x: arithmetic.exp(bounded(x)), power=power)


def decide(scope: Scope, relation: Any) -> Truth:
    """None if an input is missing; False outside the domain of a formula."""
    try:
        return scope.holds(relation)
    except MissingInputError:
        return None
    except _NO_VALUE:
        return False


def _values(scope: Scope, parts: Mapping[str, Constant] | Mapping[str, Statement]) -> dict[str, Value]:
    found = {}
    for name, part in parts.items():
        try:
            if decide(scope, part.when) and scope[name] == scope[name]:
                found[name] = scope[name]
        except (MissingInputError, *_NO_VALUE):
            continue
    return found


def failure(scope: Scope, condition: Condition) -> str:
    """A failed condition in words, with the values of its two sides."""
    relation = condition.relation
    message = f"the condition {plain(relation)} fails" + (
        f" ({condition.meaning})" if condition.meaning else ""
    )
    sides = [side for side in relation.args if not side.is_Number] if isinstance(relation, Relational) else []
    try:
        shown = [f"{plain(side)} is {_text(scope.value(side), 9)}" for side in sides]
    except _NO_VALUE:
        return message
    return f"{message}: {' and '.join(shown)}" if shown else message


def evaluate(theorem: "Theorem", values: Mapping[str, object], digits: int, check: bool) -> Evaluation:
    """The precision starts above the length of the inputs, and doubles until the values stop changing."""
    digits = whole("digits", digits, at_least=1, at_most=MAX_DIGITS)
    exact = read_values(theorem, values)
    defaults = {name: spec.default for name, spec in theorem.inputs.items() if spec.default is not None}
    working = digits + _GUARD_DIGITS + 2 * max(map(_length, exact.values()), default=0)
    tolerance = WIDE.number(10) ** -(digits + 2)
    previous: dict[str, Value] = {}
    for _ in range(_DOUBLINGS + 1):
        arithmetic = _guarded(working)
        scope = theorem.at(
            arithmetic, **{**defaults, **_norm_constants(theorem, values, arithmetic), **exact}
        )
        conditions = {name: decide(scope, part.relation) for name, part in theorem.conditions.items()}
        if check and (failed := [name for name, truth in conditions.items() if truth is False]):
            raise ConditionError(failure(scope, theorem.conditions[failed[0]]))
        found = _values(scope, theorem.constants) | _values(scope, theorem.statements)
        settled = {
            name: value
            for name, value in found.items()
            if name in previous and _agree(arithmetic, value, previous[name], tolerance)
        }
        if len(settled) == len(found):
            break
        previous, working = found, working + max(_GUARD_DIGITS, min(working, 2000))
    shown = {
        name: value if type(value) is int else with_digits(digits).number(value)
        for name, value in settled.items()
    }
    return Evaluation(
        theorem.title,
        theorem.variant,
        digits,
        {name: shown[name] for name in theorem.constants if name in shown},
        {name: shown[name] for name in theorem.statements if name in shown},
        conditions,
        tuple(name for name in theorem.needed() if name in theorem.inputs and name not in scope.inputs),
    )


def _agree(arithmetic: Arithmetic, value: Value, other: Value, tolerance: Number) -> bool:
    value, other = arithmetic.number(value), arithmetic.number(other)
    return bool(value == other or abs(value - other) <= tolerance * abs(value))


def named_norm(theorem: "Theorem", values: Mapping[str, object]) -> dict[str, Value]:
    """The inputs of the table of norms, if the values name a norm by d and p."""
    if not takes_norm(theorem) or not ({"d", "p"} & set(values)) - set(theorem.inputs):
        return {}
    if "d" not in values or "p" not in values:
        raise InputError("give both d and p, the dimension and the exponent of the l_p norm (inf for sup)")
    p = values["p"]
    inv_p = Fraction(0) if str(p) in ("inf", "oo") else 1 / real("p", p, at_least=1)
    return {"d": whole("d", values["d"], at_least=1), "inv_p": inv_p}


def _norm_constants(
    theorem: "Theorem", values: Mapping[str, object], arithmetic: Arithmetic
) -> dict[str, Value]:
    from sabounds.theory.tables import norm_table

    if not (norm := named_norm(theorem, values)):
        return {}
    scope = norm_table().at(arithmetic, **norm)
    return {name: scope[name] for name in SMOOTHING}
