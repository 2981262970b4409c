"""Polynomial sign conditions, simplified by the signs that are already known."""

import math
from functools import reduce
from typing import NamedTuple, TypeAlias

from flint import fmpq

from sabounds.proofs import terms as t
from sabounds.proofs.engines.enclose import signs_of
from sabounds.proofs.engines.rational import (
    GENERATORS,
    MAX_VARIABLES,
    RING,
    Polynomial,
    Ratio,
    TooLarge,
    monomials,
    variables,
)
from sabounds.proofs.terms import Signs


class Condition(NamedTuple):
    """The polynomial has one of these signs."""

    polynomial: Polynomial
    signs: Signs


Clause: TypeAlias = tuple[Condition, ...]
"""At least one of the conditions holds."""

_MAX_SHIFTED_TERMS = 300


class System:
    """Variables and the clauses that they satisfy. An empty clause is a contradiction."""

    def __init__(self) -> None:
        self.integer: list[bool] = []
        self.clauses: list[Clause] = []
        self._known: dict[str, Signs] = {}
        self._signs: dict[int, Signs] = {}
        self._ends: dict[tuple[int, int], tuple[fmpq, Signs]] = {}
        self._inequalities: list[Condition] = []

    def variable(self, signs: Signs = t.ANY, *, integer: bool = False) -> Ratio:
        if len(self.integer) == MAX_VARIABLES:
            raise TooLarge
        self.integer.append(integer)
        value = Ratio(GENERATORS[len(self.integer) - 1])
        self.add((value, signs))
        return value

    def add(self, *options: tuple[Ratio, Signs]) -> None:
        clause = self.clause(*options)
        if clause is not None:
            self.clauses.append(clause)
            if len(clause) == 1:
                self._learn(clause[0])

    def clause(self, *options: tuple[Ratio, Signs]) -> Clause | None:
        """ "One of these functions has one of its signs" as a clause; None if that is known already."""
        conditions = [self._condition(ratio, signs) for ratio, signs in options]
        if any(condition is True for condition in conditions):
            return None
        return tuple(condition for condition in conditions if isinstance(condition, Condition))

    def _condition(self, ratio: Ratio, allowed: Signs) -> Condition | bool:
        """The bottom of the ratio is not zero, because every term that gets here is defined."""
        constant, factors = ratio.factors()
        sign, rest, possible = signs_of(constant), RING.constant(1), t.POSITIVE
        for factor, multiplicity in factors:
            signs = self.signs(factor) - (t.NULL if multiplicity < 0 else frozenset())
            if multiplicity % 2 == 0:
                factor, signs = factor**2, frozenset(map(abs, signs))
            if len(signs) == 1:
                sign = t.multiply_signs(sign, signs)
            else:
                rest, possible = rest * factor, t.multiply_signs(possible, signs)
        possible = t.multiply_signs(sign, possible)
        if possible <= allowed or not possible & allowed:
            return possible <= allowed
        return self._tightened(Condition(rest, t.multiply_signs(sign, allowed)))

    def _tightened(self, condition: Condition) -> Condition:
        """A positive integer is at least 1."""
        polynomial, signs = condition
        if signs in (t.POSITIVE, t.NEGATIVE) and all(self.integer[i] for i in variables(polynomial)):
            whole = polynomial * math.lcm(*(int(c.q) for c in polynomial.coeffs()))
            return Condition(whole - next(iter(signs)), signs | t.NULL)
        return condition

    def _learn(self, condition: Condition) -> None:
        lead = condition.polynomial.leading_coefficient()
        monic, signs = condition.polynomial / lead, t.multiply_signs(signs_of(lead), condition.signs)
        signs = self._known[str(monic)] = signs & self._known.get(str(monic), t.ANY)
        present = variables(monic)
        for side in (1, -1):
            if -side in signs:
                continue
            slack = frozenset(side * sign for sign in signs)
            self._inequalities.append(Condition(side * monic, slack))
            if len(present) == 1 and monic.total_degree() == 1:
                end = -monic(*[fmpq(0)] * MAX_VARIABLES)
                old = self._ends.get((present[0], side))
                if old is None or side * end >= side * old[0]:
                    self._ends[present[0], side] = end, slack
        if len(present) == 1 and monic.total_degree() == 1:
            shift = signs_of(-monic(*[fmpq(0)] * MAX_VARIABLES))
            self._signs[present[0]] = t.add_signs(signs, shift) & self._signs.get(present[0], t.ANY)

    def signs(self, polynomial: Polynomial) -> Signs:
        """The signs left open by the coefficients, the variables' ranges and the known conditions."""
        signs = _termwise(polynomial, self._signs)
        if len(signs) > 1:
            lead = polynomial.leading_coefficient()
            signs &= t.multiply_signs(signs_of(lead), self._known.get(str(polynomial / lead), t.ANY))
        if len(signs) > 1 and len(polynomial) <= _MAX_SHIFTED_TERMS:
            signs &= self._shifted(polynomial, 1) & self._shifted(polynomial, -1)
        return signs

    def _shifted(self, polynomial: Polynomial, wanted: int) -> Signs:
        """Measure each variable from the end of its range at which the wanted sign is most in doubt."""
        images, signs, moved = list(GENERATORS), dict(self._signs), 0
        for index in variables(polynomial):
            if (index, -1) not in self._ends and self._ends.get((index, 1), (0,))[0] == 0:
                continue
            slope = _termwise(polynomial.derivative(index) * wanted, self._signs)
            for side in (-1, 1) if slope <= t.NONPOSITIVE else (1, -1):
                if (index, side) in self._ends:
                    end, signs[index] = self._ends[index, side]
                    images[index] = end + side * GENERATORS[index]
                    moved += (end, side) != (0, 1)
                    break
        return _termwise(polynomial.compose(*images), signs) if 0 < moved <= 6 else t.ANY

    def evident(self, ratio: Ratio, allowed: Signs) -> bool:
        """Whether the signs follow termwise, perhaps after subtracting a multiple of one inequality."""
        clause = self.clause((ratio, allowed))
        if not clause:
            return clause is None
        polynomial, signs = clause[0]
        if signs <= t.NONPOSITIVE:
            polynomial, signs = -polynomial, t.multiply_signs(t.NEGATIVE, signs)
        debts = {powers: c for c, powers in monomials(polynomial) if c < 0}
        for known in self._inequalities:
            shared = [(c, powers) for c, powers in monomials(known.polynomial) if c < 0 and powers in debts]
            for weight in {debts[powers] / c for c, powers in shared}:
                if t.add_signs(known.signs, self.signs(polynomial - weight * known.polynomial)) <= signs:
                    return True
        return False


def _termwise(polynomial: Polynomial, signs: dict[int, Signs]) -> Signs:
    total = t.NULL
    for coefficient, powers in monomials(polynomial):
        parts = (frozenset(s ** (2 - power % 2) for s in signs.get(index, t.ANY)) for index, power in powers)
        total = t.add_signs(total, reduce(t.multiply_signs, parts, signs_of(coefficient)))
        if total == t.ANY:
            break
    return total
