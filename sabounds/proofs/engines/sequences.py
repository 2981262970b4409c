"""Sequences that meet the assumptions made for all indices, so that a counterexample is a real one.

A recursion is taken with equality, and a sequence that is only bounded is taken constant.
"""

from sabounds.proofs import terms as t
from sabounds.proofs.engines.prover import NotProved, Prover, offsets
from sabounds.proofs.engines.search import Search
from sabounds.proofs.task import Context, Fact, Universal
from sabounds.proofs.terms import Name, Relation, Term
from sabounds.proofs.translate import unusual_traits

_Formula = tuple[Term, Term]
"""An index, and a term in it."""


def search_for(context: Context, claim: Relation | None, use_z3: bool) -> Search | None:
    """None if no sequences are known that meet the assumptions."""
    values = t.expansions(context.definitions)
    assumptions = [fact.relation.at(values) for fact in context.assumed]
    claim = claim and claim.at(values)
    universals = [Universal(relation.at(values), index) for relation, index in context.universals]
    recursions: dict[Name, _Formula] = {}
    closed_forms: dict[Name, _Formula] = {}
    others = []
    for universal in universals:
        found = _solved(universal)
        if found is None or found[0] in recursions or found[0] in closed_forms:
            others.append(universal)
        else:
            (recursions if found[1] else closed_forms)[found[0]] = universal.each, found[2]
    constants = {}
    for relation, index in others:
        for call in _calls(relation):
            if call.value not in recursions and call.value not in closed_forms:
                constants[call.value] = (
                    index,
                    Term("symbol", value=call.value._replace(text=f"{call.value.text}(...)")),
                )
    formulas = closed_forms | constants

    def fill(relation: Relation) -> Relation:
        return Relation(_filled(relation.left, formulas), relation.op, _filled(relation.right, formulas))

    assumptions = [fill(relation) for relation in assumptions]
    recursions = {name: (index, _filled(step, formulas)) for name, (index, step) in recursions.items()}
    open_ended = []
    for relation, index in others:
        if index in t.nodes(fill(relation).sides):
            open_ended.append(Universal(fill(relation), index))
        else:
            assumptions.append(fill(relation))
    prover = Prover(tuple(map(Fact, assumptions)), {}, (), use_z3)
    try:
        for name, (index, term) in (recursions | closed_forms).items():
            _check_range(prover, name, index, term, recursions)
        for relation, _ in open_ended:
            prover.prove(relation)
    except NotProved:
        return None
    return Search(assumptions, claim and fill(claim), recursions)


def _calls(relation: Relation) -> list[Term]:
    return [node for node in t.nodes(relation.sides) if node.op == "call"]


def _solved(universal: Universal) -> tuple[Name, bool, Term] | None:
    """(f, True, g) for a bound g on f(k + 1) where k counts up from 0 or 1; (f, False, g) for f(k) = g."""
    relation, index = universal
    counts = index.value.integer and index.value.signs <= t.NONNEGATIVE
    for call, other in (relation.sides, relation.sides[::-1]):
        if call.op == "call" and relation.op in ("<=", "="):
            position = offsets(Relation(call, "=", call), index)
            if counts and position == [(call.value, t.ONE)]:
                return call.value, True, other
            if relation.op == "=" and call.args == (index,) and not _calls(Relation(other, "=", other)):
                return call.value, False, other
    return None


def _filled(term: Term, formulas: dict[Name, _Formula]) -> Term:
    done: dict[Term, Term] = {}
    for node in t.nodes([term]):
        done[node] = Term(node.op, tuple(done[arg] for arg in node.args), node.value)
        if node.op == "call" and node.value in formulas:
            index, formula = formulas[node.value]
            done[node] = t.substitute(formula, {index: done[node].args[0]})
    return done[term]


def _check_range(
    prover: Prover, name: Name, index: Term, term: Term, recursions: dict[Name, _Formula]
) -> None:
    """The formula must go on for ever, with values of the kind that the function was declared to have."""
    earlier = all(
        call.args == (index,) for call in _calls(Relation(term, "=", term)) if call.value in recursions
    )
    summed = any(node.op in t.SERIES for node in t.nodes([term]))
    if summed or not earlier or unusual_traits(name) or (name.integer and not t.is_integer(term)):
        raise NotProved
    prover.defined([term])
    for relation in t.having_signs(term, name.signs):
        prover.holds(relation)
