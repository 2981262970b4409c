"""The lines of a proof as plain text and as LaTeX. Labels and odd symbol names stay text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter, greek_letters_set

_WIDTH = 110
_REMARK_WIDTH = 60
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "<": "<", ">": ">", "=": "=", ":=": ":="}
_COLOURS = {"proved": "green", "refuted": "red", "tested": "orange", "unknown": "gray", "cited": "blue"}
_SPECIAL = {"\\": r"\backslash ", "^": r"\hat{\ }", "~": r"\sim ", "<": "< ", ">": "> ", "<=": r"\le "}
_SPECIAL |= {">=": r"\ge "} | {character: "\\" + character for character in "{}$&#_%"}
_PIECES = re.compile(r"(<=|>=|[\\^~<>{}$&#_%])")
_MACROS = {*greek_letters_set, *(letter.title() for letter in greek_letters_set)}
_MACROS |= {"bar", "tilde", "hat", "ell", "varepsilon", "varphi", "mathrm", "mathcal", "langle", "rangle"}


class Row(NamedTuple):
    """`left` is None where a chain goes on. `status` is a step's, or a word such as "assumed"."""

    left: sp.Expr | None
    op: str
    right: sp.Expr
    status: str
    remarks: tuple[str, ...] = ()
    label: str = ""


def plain(rows: Sequence[Row]) -> str:
    lines = []
    for left, op, right, status, remarks, label in rows:
        statement = f"{'...' if left is None else left} {op} {right}"
        lines.append(f"{status:<8} {label + ': ' if label else ''}{statement}")
        indent = " " * 11
        lines += [textwrap.fill(r, _WIDTH, initial_indent=indent, subsequent_indent=indent) for r in remarks]
    return "\n".join(lines)


def text(words: str) -> str:
    r"""Special characters are set in math mode, because MathJax does not expand macros inside \text."""
    pieces = _PIECES.split(" ".join(words.split()))
    return "".join(_SPECIAL.get(piece) or rf"\text{{{piece}}}" for piece in pieces if piece)


def _is_plain(name: str) -> bool:
    flat = re.sub(r"\{[^{}]*\}", "", re.sub(r"\{[^{}]*\}", "", name))
    macros = set(re.findall(r"\\([A-Za-z]*)", name))
    return bool(re.fullmatch(r"[\w\\{}^'*,+\-| ]+", name)) and not {*"{}"} & {*flat} and macros <= _MACROS


class _Printer(LatexPrinter):
    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        if expr in self._settings["symbol_names"]:
            return super()._print_Symbol(expr, style)
        if not _is_plain(expr.name):
            return f"{{{text(expr.name)}}}"
        # A word in italics would read as a product of letters.
        return re.sub(r"^[A-Za-z]{2,}", r"\\mathrm{\g<0>}", super()._print_Symbol(expr, style))

    def _print_Function(self, expr: sp.Function, exp: str | None = None) -> str:
        if isinstance(expr, AppliedUndef) and not _is_plain(expr.name):
            call = rf"{text(expr.name)}\left({', '.join(map(self._print, expr.args))}\right)"
            return call if exp is None else f"{call}^{{{exp}}}"
        return super()._print_Function(expr, exp)


def table(rows: Sequence[Row], names: Mapping[sp.Symbol, str], title: str = "") -> str:
    """An array with one statement a line, its status in colour, and the remarks under the status."""
    show = _Printer({"symbol_names": dict(names), "mul_symbol": r"\,"}).doprint
    lines = []
    for left, op, right, status, remarks, label in rows:
        first = "" if left is None else show(left)
        sides = rf"\displaystyle {first} & {_SIGNS[op]} & \displaystyle {show(right)}"
        mark = (
            rf"{{\color{{{_COLOURS[status]}}}{{\textbf{{{status}}}}}}}"
            if status in _COLOURS
            else text(status)
        )
        wrapped = [text(line) for remark in remarks for line in textwrap.wrap(remark, _REMARK_WIDTH)]
        lines.append(rf"{text(label)} & {sides} & {mark} & {''.join(wrapped[:1])}")
        lines += [f"& & & & & {line}" for line in wrapped[1:]]
    body = "\\begin{array}{lrclll}\n" + " \\\\\n".join(lines) + "\n\\end{array}"
    return f"\\begin{{array}}{{l}}\n{text(title)} \\\\\n{body}\n\\end{{array}}" if title else body
