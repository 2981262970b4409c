"""The hints of a step, as the engines take them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sabounds.model.errors import InputError
from sabounds.proofs import terms as t
from sabounds.proofs.hints import Rule, Strategy
from sabounds.proofs.knowledge import Knowledge
from sabounds.proofs.steps import Step
from sabounds.proofs.task import Fact, Lemma, Tactic
from sabounds.proofs.terms import Term


@dataclass
class Justification:
    hints: list[Fact] = field(default_factory=list)
    lemmas: list[Lemma] = field(default_factory=list)
    unfold: list[Term] = field(default_factory=list)
    tactic: Tactic | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, known: Knowledge, by: Iterable[Any]) -> "Justification":
        result = cls()
        for hint in sorted(by, key=lambda hint: not isinstance(hint, Strategy)):
            if isinstance(hint, Strategy):
                result._add_strategy(known, hint)
            elif isinstance(hint, Step):
                result._add_step(known, hint)
            elif isinstance(hint, Rule):
                result.lemmas.append(instance(known, hint))
            elif callable(hint):
                raise InputError("a rule must be called, as in rules.integral() or rules.exp_tangent(x)")
            else:
                raise InputError(f"a hint is an earlier step, a rule or an axiom, not {type(hint).__name__}")
        return result

    @property
    def fields(self) -> dict[str, Any]:
        """The fields of a `Task`."""
        lists = {"hints": self.hints, "lemmas": self.lemmas, "unfold": self.unfold}
        return {name: tuple(items) for name, items in lists.items()} | {"tactic": self.tactic}  # type: ignore[arg-type]

    def _add_strategy(self, known: Knowledge, strategy: Strategy) -> None:
        arguments = tuple(map(known.term, strategy.arguments))
        if strategy.name == "unfold":
            self.unfold += arguments
            return
        if self.tactic is not None:
            raise InputError("a step takes one of induction, monotone, cases and integral: split it in two")
        if strategy.name in ("induction", "monotone"):
            known.free_symbol(strategy.arguments[0], f"the variable of {strategy.name}")
        if strategy.name == "induction" and not all(map(t.is_integer, arguments)):
            raise InputError("induction needs an integer variable and start: declare them with integer=True")
        self.tactic = Tactic(strategy.name, arguments)

    def _add_step(self, known: Knowledge, step: Step) -> None:
        context = known.context
        if step.fact is None:
            self.notes.append(f"{step.label or step.statement} was not used: it is {step.status}")
            return
        here = step.fact in (*context.assumed, *context.derived)
        if here:
            self.hints.append(step.fact)
        if not here or (self.tactic and self.tactic.name == "induction" and self._moves(known, step.fact)):
            self.lemmas.append(instance(known, step.at({})))

    def _moves(self, known: Knowledge, fact: Fact) -> bool:
        """Whether the fact speaks of the variable of the induction."""
        assert self.tactic is not None
        k = self.tactic.arguments[0]
        return not t.moved(known.context.definitions, {k: k}).keys().isdisjoint(t.nodes(fact.relation.sides))


def instance(known: Knowledge, rule: Rule) -> Lemma:
    values = {placeholder: known.term(value) for placeholder, value in rule.values}
    for placeholder, value in values.items():
        if placeholder.value.integer and not t.is_integer(value):
            raise InputError(
                f"{placeholder.value.text} was declared an integer, so its value must be one too"
            )
    return rule.lemma.at(values)
