"""A theorem as plain text, LaTeX, Markdown and JSON, all from its SymPy expressions."""

from typing import TYPE_CHECKING, Any

import sympy
from sympy.printing.str import StrPrinter

from sabounds.model.report import Report
from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Constant, Input, Statement

if TYPE_CHECKING:
    from sabounds.theory.theorem import Theorem

_TEX_SIGNS = {"<=": r"\le", ">=": r"\ge", "=": "=", "~": r"\asymp"}


class _Plain(StrPrinter):
    def _print_Piecewise(self, node: Expression) -> str:
        branches = (
            self._print(value)
            + (" otherwise" if condition is sympy.true else f" if {self._print(condition)}")
            for value, condition in node.args
        )
        return "{" + "; ".join(branches) + "}"

    def _print_Equality(self, node: Expression) -> str:
        return f"{self._print(node.lhs)} = {self._print(node.rhs)}"

    def _print_Exp1(self, _: Expression) -> str:
        return "e"


def plain(expression: Expression) -> str:
    return (
        str(_Plain().doprint(expression)).replace("**", "^").replace("Max(", "max(").replace("Min(", "min(")
    )


def tex(theorem: "Theorem", expression: Expression) -> str:
    """An expression in the theorem's own notation."""
    parts: list[Input | Constant] = [*theorem.inputs.values(), *theorem.constants.values()]
    names = {sympy.Symbol(name): r"\mathrm{" + name.replace("_", r"\_") + "}" for name in theorem.statements}
    names |= {sympy.Symbol(part.name): part.tex for part in parts if part.tex}
    return str(sympy.latex(expression, symbol_names=names))


def _limits(spec: Input) -> str:
    limits = {">": spec.above, ">=": spec.at_least, "<": spec.below, "<=": spec.at_most}
    words = [f"{sign} {limit}" for sign, limit in limits.items() if limit is not None]
    words += ["whole"] * spec.whole + [f"default {spec.default}"] * (spec.default is not None)
    return ", ".join(words)


def _right_side(part: Constant | Statement) -> str:
    when = "" if part.when is sympy.true else f", if {plain(part.when)}"
    return plain(part.expression) + when + _remark(part.meaning)


def _remark(meaning: str) -> str:
    return f"  [{meaning}]" if meaning else ""


def report(theorem: "Theorem") -> Report:
    needed = theorem.needed()
    sections = {
        "assumes": list(theorem.assumptions),
        "if": [plain(part.relation) + _remark(part.meaning) for part in theorem.conditions.values()],
        "then": [
            f"{name}: {part.left_text} {part.sign} {_right_side(part)}"
            for name, part in theorem.statements.items()
        ],
        "where": [
            f"{name} = {_right_side(part)}" for name in needed if (part := theorem.constants.get(name))
        ],
        "inputs": [
            f"{name}: {spec.meaning}{_remark(_limits(spec))}"
            for name, spec in theorem.inputs.items()
            if name in needed
        ],
        "errata": [f"{fault.id} ({fault.kind}) {fault.where}. {fault.fix}" for fault in theorem.errata],
    }
    rows = [("" if i else label, line) for label, lines in sections.items() for i, line in enumerate(lines)]
    sentences = [f"{theorem.title} ({theorem.variant}).", f"Source: {theorem.source}."]
    if theorem.variant == "printed":
        sentences.append("As printed, for comparison only: not a guarantee.")
    return Report(tuple(sentences), tuple(rows))


def tex_line(theorem: "Theorem", name: str) -> str:
    """One row of an `aligned` environment."""
    part = theorem.statements.get(name) or theorem.constants[name]
    if isinstance(part, Statement):
        left = f"{part.left} &{_TEX_SIGNS[part.sign]}"
    else:
        left = f"{tex(theorem, sympy.Symbol(name))} &="
    when = "" if part.when is sympy.true else rf" \quad \text{{if }} {tex(theorem, part.when)}"
    return f"{left} {tex(theorem, part.expression)}{when}"


def aligned(rows: list[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def latex(theorem: "Theorem", name: str | None, where: bool) -> str:
    shown = list(theorem.statements) if name is None else [name]
    rows = [tex_line(theorem, each) for each in shown]
    if name is None and theorem.conditions:
        rows.append(r"&\text{provided that}")
        rows += [f"&{tex(theorem, part.relation)}" for part in theorem.conditions.values()]
    below = [each for each in theorem.needed(name) if each in theorem.definitions and each not in shown]
    if where and below:
        rows += [r"&\text{where}", *(tex_line(theorem, each) for each in below)]
    return aligned(rows)


def to_dict(theorem: "Theorem") -> dict[str, Any]:
    needed = theorem.needed()
    return {
        "id": theorem.id,
        "title": theorem.title,
        "source": theorem.source,
        "variant": theorem.variant,
        "variants": list(theorem.variants),
        "assumptions": list(theorem.assumptions),
        "inputs": {name: spec.meaning for name, spec in theorem.inputs.items() if name in needed},
        "constants": {
            name: plain(part.expression) for name, part in theorem.constants.items() if name in needed
        },
        "conditions": {name: plain(part.relation) for name, part in theorem.conditions.items()},
        "statements": {name: plain(part.expression) for name, part in theorem.statements.items()},
        "errata": [{"id": fault.id, "class": fault.kind, "fix": fault.fix} for fault in theorem.errata],
    }
