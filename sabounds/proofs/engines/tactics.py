"""Rules that reduce a claim to other claims: induction, a derivative's sign, cases, an integral."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from sabounds.model.errors import InputError
from sabounds.proofs import terms as t
from sabounds.proofs.calculus import NotSmooth, derivative
from sabounds.proofs.engines.prover import NotProved, Prover, Reason
from sabounds.proofs.task import Fact, Lemma, Tactic
from sabounds.proofs.terms import ONE, ZERO, Relation, Term
from sabounds.proofs.translate import describe, to_sympy, to_term


@dataclass(frozen=True)
class Help:
    """What the user offers towards a claim. `notes` collects the side conditions that were not proved."""

    hints: tuple[Fact, ...]
    lemmas: tuple[Lemma, ...]
    unfold: tuple[Term, ...]
    notes: list[str] = field(default_factory=list)

    def prove(self, prover: Prover, claim: Relation, *more: Fact, what: str = "") -> Reason:
        hints, used = [*self.hints, *more], []
        for lemma in self.lemmas:
            try:
                hints.append(_conclusion(prover, lemma, hints))
                used.append(lemma.name)
            except NotProved as error:
                self.notes.append(f"{lemma.name} was not used, for its side condition: {error}")
        try:
            method, axioms = prover.prove(claim, hints, self.unfold)
        except NotProved as error:
            raise NotProved(*([f"{what}:"] if what else []), *error.args) from None
        return Reason(", ".join(dict.fromkeys([*used, method])), axioms)

    def at(self, changes: dict[Term, Term]) -> "Help":
        """The lemmas at other values. Hints are facts about the present values, so they stay."""
        return replace(self, lemmas=tuple(lemma.at(changes) for lemma in self.lemmas))


def _conclusion(prover: Prover, lemma: Lemma, hints: Sequence[Fact]) -> Fact:
    if not set(lemma.universals) <= set(prover.universals):
        raise NotProved("it makes an assumption for all indices that this proof does not")
    axioms = prover.defined(lemma.arguments)
    definitions = [Relation(symbol, "=", meaning) for symbol, meaning in prover.definitions.items()]
    for premise in lemma.premises:
        if premise not in definitions:
            try:
                axioms += prover.prove(premise, hints if _shares_a_side(premise, hints) else ()).axioms
            except NotProved:
                if not hints:
                    raise
                axioms += prover.prove(premise, hints).axioms
    return Fact(lemma.conclusion, axioms)


def _shares_a_side(premise: Relation, hints: Sequence[Fact]) -> bool:
    return any(
        side.op != "number" and side in hint.relation.sides for side in premise.sides for hint in hints
    )


def _induction(prover: Prover, claim: Relation, help: Help, k: Term, start: Term) -> Reason:
    """Induction on a fresh n from the start up to k, so that hypotheses about k keep their meaning."""
    n = t.variable("n", integer=True)
    here, base, after = (t.moved(prover.definitions, {k: value}) for value in (n, start, n + ONE))
    plain = replace(help, lemmas=())
    axioms = plain.prove(prover, Relation(start, "<=", k), what="the start").axioms
    axioms += plain.prove(prover, claim.at(base), what="the base case").axioms
    stepping = prover.given(Relation(start, "<=", n), Relation(n + ONE, "<=", k), claim.at(here))
    what = "the step from n to n + 1"
    axioms += help.at(here).prove(stepping, claim.at(after), Fact(claim.at(here)), what=what).axioms
    return Reason("induction", axioms)


def _monotone(prover: Prover, claim: Relation, help: Help, x: Term, start: Term) -> Reason:
    """The claim holds at the start, and its gap does not shrink on the way from there to x."""
    if claim.op not in ("<", "<="):
        raise NotProved("monotonicity proves only inequalities")
    u = t.variable("u")
    gap = t.substitute(claim.gap, t.moved(prover.definitions, {x: u}))
    slope = derivative(gap, u)
    axioms = help.prove(prover, claim.at(t.moved(prover.definitions, {x: start})), what="at the start").axioms
    for low, high, outwards in ((start, x, slope), (x, start, ZERO - slope)):
        try:
            axioms += prover.holds(Relation(high, "<=", low)).axioms
        except NotProved:
            between = prover.given(Relation(low, "<=", u), Relation(u, "<=", high))
            axioms += between.defined([gap])
            axioms += help.prove(between, Relation(ZERO, "<=", outwards), what="the derivative").axioms
    return Reason("the derivative's sign", axioms)


def _cases(prover: Prover, claim: Relation, help: Help, left: Term, right: Term) -> Reason:
    axioms: tuple[str, ...] = ()
    for case in (Relation(left, "<", right), Relation(left, "=", right), Relation(right, "<", left)):
        axioms += help.prove(prover.given(case), claim, Fact(case), what=f"if {describe(case)}").axioms
    return Reason("cases", axioms)


def _integral(prover: Prover, claim: Relation, help: Help) -> Reason:
    """Bound each sum of a monotone function by the integrals over its range, shifted either way."""
    sums = _sums(claim.sides) or _sums(claim.at(t.expansions(prover.definitions)).sides)
    bounds = [fact for series in sums for fact in _integral_bounds(prover, series)]
    if not bounds:
        raise NotProved(f"{describe(claim)} has no sum of a monotone function with a known antiderivative")
    return Reason("a sum against an integral", help.prove(prover, claim, *bounds).axioms)


def _sums(terms: Sequence[Term]) -> list[Term]:
    """The sums that lie inside no other series."""
    inner = {n for s in t.nodes(terms) if s.op in t.SERIES for n in t.nodes(s.args[:1])}
    return [s for s in t.nodes(terms) if s.op == "sum" and s not in inner]


def _integral_bounds(prover: Prover, series: Term) -> list[Fact]:
    body, index, first, last = series.args
    u = t.variable("u")
    f = t.substitute(body, {index: u})
    pins = dict(pin for fact in prover.facts if (pin := fact.relation.pin))
    slope, primitive = derivative(f, u), _antiderivative(t.substitute(f, pins), u)
    head = t.substitute(body, {index: first})
    facts = []
    # The first term is taken apart in the last range, for functions such as 1/i that have a pole before it.
    ranges = ((first, last + ONE, ZERO, False), (first - ONE, last, ZERO, True), (first, last, head, True))
    for low, high, apart, behind in ranges:
        between = prover.given(Relation(low, "<=", u), Relation(u, "<=", high))
        area = apart + t.substitute(primitive, {u: high}) - t.substitute(primitive, {u: low})
        try:
            axioms = prover.holds(Relation(low, "<=", high)).axioms + between.defined([primitive])
            axioms += between.prove(Relation(derivative(primitive, u), "=", f)).axioms
        except NotProved:
            continue
        for falling in (True, False):
            monotone = Relation(slope, "<=", ZERO) if falling else Relation(ZERO, "<=", slope)
            try:
                axioms += between.prove(monotone).axioms
            except NotProved:
                continue
            bound = Relation(series, "<=", area) if falling == behind else Relation(area, "<=", series)
            facts.append(Fact(bound, axioms))
            break
    return facts


def _antiderivative(f: Term, u: Term) -> Term:
    """SymPy's suggestion, which the caller checks by differentiating it."""
    found = sp.integrate(to_sympy(f), to_sympy(u), conds="none", meijerg=False)
    try:
        return t.substitute(to_term(found), {to_term(to_sympy(s)): s for s in t.symbols([f, u])})
    except InputError:
        raise NotProved("SymPy found no usable antiderivative") from None


_TACTICS: dict[str, Callable[..., Reason]] = {
    "induction": _induction,
    "monotone": _monotone,
    "cases": _cases,
    "integral": _integral,
}


def prove(prover: Prover, claim: Relation, help: Help, tactic: Tactic | None) -> Reason:
    """Prove that the claim is defined and true, or raise NotProved."""
    if tactic is None:
        return help.prove(prover, claim)
    axioms = prover.defined([*claim.sides, *tactic.arguments])
    try:
        reason = _TACTICS[tactic.name](prover, claim, help, *tactic.arguments)
    except NotSmooth:
        raise NotProved("the rule needs an expression that is differentiable") from None
    return Reason(reason.method, axioms + reason.axioms)
