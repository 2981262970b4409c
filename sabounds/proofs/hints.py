"""What can follow `by=`, besides an earlier step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from sabounds.proofs.task import Lemma
from sabounds.proofs.translate import Comparison, Expression, Reader, comparison, expression, symbol_term


@dataclass(frozen=True)
class Rule:
    """A general fact, at particular values. Its premises are proved before its conclusion is used.

    `axiom` names a fact that is taken on trust. `shown` is the conclusion as the reader sees it.
    """

    lemma: Lemma
    values: tuple[tuple[Any, sp.Expr], ...]
    shown: Comparison | None = None
    axiom: str | None = None


@dataclass(frozen=True)
class Strategy:
    """A way to split a claim into others, or the definitions to write out first."""

    name: str
    arguments: tuple[Any, ...] = ()


def rule(
    name: str,
    values: dict[sp.Symbol, Expression],
    conclusion: tuple[Any, str, Any],
    given: Sequence[tuple[Any, str, Any]] = (),
    *,
    axiom: bool = False,
) -> Rule:
    """The statements are in placeholders, so that SymPy cannot cancel a value that is undefined."""
    stated = comparison(conclusion)
    premises = tuple(Reader().relation(comparison(premise), {}) for premise in given)
    lemma = Lemma(name, premises, Reader().relation(stated, {}))
    actual = {symbol: expression(value) for symbol, value in values.items()}
    pairs = tuple((symbol_term(symbol), value) for symbol, value in actual.items())
    if not axiom:
        return Rule(lemma, pairs)
    return Rule(
        lemma, pairs, Comparison(stated.left.xreplace(actual), stated.op, stated.right.xreplace(actual)), name
    )
