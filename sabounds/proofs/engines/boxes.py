"""Branch-and-bound in Arb, for claims whose symbols all lie between constants."""

from collections.abc import Sequence

from flint import arb, fmpq

from sabounds.proofs import terms as t
from sabounds.proofs.calculus import NotSmooth, derivative
from sabounds.proofs.engines.enclose import Evaluator, Undecided, Undefined, Value
from sabounds.proofs.terms import Relation, Term

MAX_BOXES = 4000
MAX_BOX_DIMENSION = 4

_Box = dict[Term, tuple[fmpq, fmpq]]


def proves(hypotheses: Sequence[Relation], claim: Relation) -> bool:
    """Whether every part of the box either meets the claim or breaks a hypothesis."""
    free = t.symbols(claim.sides)
    box = _box(free, hypotheses)
    if box is None or len(free) > MAX_BOX_DIMENSION:
        return False
    local = [relation for relation in hypotheses if set(t.symbols(relation.sides)) <= set(free)]
    pending, slopes = [(box, 0)], _slopes(claim, free)
    for _ in range(MAX_BOXES):
        if not pending:
            break
        box, depth = pending.pop()
        if _settled(box, local, claim, slopes):
            continue
        if not free or depth > 30 * len(free):
            return False
        symbol = free[depth % len(free)]
        low, high = box[symbol]
        middle = (low + high) / 2
        pending += [({**box, symbol: half}, depth + 1) for half in ((low, middle), (middle, high))]
    return not pending


def _evaluator(box: _Box) -> Evaluator:
    def lookup(key: Term) -> Value:
        if key not in box:
            raise Undecided
        low, high = box[key]
        return low if low == high else arb(low).union(arb(high))

    return Evaluator(lookup)


def _settled(box: _Box, hypotheses: Sequence[Relation], claim: Relation, slopes: dict[Term, Term]) -> bool:
    evaluate = _evaluator(box)
    try:
        if evaluate.holds(claim) or any(evaluate.holds(relation) is False for relation in hypotheses):
            return True
        # A claim that is tight at an end is settled only there, where the value is exact.
        evaluate(claim.gap)
        worst = dict(box)
        for symbol, slope in slopes.items():
            low, high = box[symbol]
            rate = evaluate(slope)
            worst[symbol] = (low, low) if rate >= 0 else (high, high) if rate <= 0 else (low, high)
        return worst != box and bool(_evaluator(worst).holds(claim))
    except (Undefined, Undecided):
        return False


def _slopes(claim: Relation, free: Sequence[Term]) -> dict[Term, Term]:
    try:
        return {symbol: derivative(claim.gap, symbol) for symbol in free if claim.op in ("<", "<=")}
    except NotSmooth:
        return {}


def _box(free: Sequence[Term], hypotheses: Sequence[Relation]) -> _Box | None:
    box = {}
    for symbol in free:
        known = [r for r in [*hypotheses, *t.having_signs(symbol, symbol.value.signs)] if r.op != "!="]
        known += [Relation(r.right, "=", r.left) for r in known if r.op == "="]
        lows = [end for r in known if r.right is symbol for end in _ends(r.left)[:1]]
        highs = [end for r in known if r.left is symbol for end in _ends(r.right)[1:]]
        if not (lows and highs):
            return None
        box[symbol] = max(lows), min(highs)
    return box


def _ends(term: Term) -> list[fmpq]:
    enclosure = constant_enclosure(term)
    return list(enclosure) if enclosure else []


def constant_enclosure(term: Term) -> tuple[fmpq, fmpq] | None:
    """Short rationals on either side of a term without symbols."""
    try:
        value = _evaluator({})(term)
    except (Undecided, Undefined):
        return None
    if isinstance(value, fmpq):
        return value, value
    if not abs(value) < 10**30:
        return None
    scale = 10**9
    low, high = (value * scale).lower().floor(), (value * scale).upper().ceil()
    return fmpq(low.unique_fmpz(), scale), fmpq(high.unique_fmpz(), scale)
