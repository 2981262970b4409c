"""Write the pages that come from the code: python docs/generate.py."""

import inspect
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from types import ModuleType

import sabounds as sb
from sabounds import plots
from sabounds.theory import display
from sabounds.theory.catalogue import entries, errata
from sabounds.theory.theorem import Theorem

MARK = "<!-- Written by docs/generate.py. -->"


def _math(rows: list[str]) -> str:
    return f"```math\n{display.aligned(rows)}\n```"


def _plain(text: str) -> str:
    return re.sub(r"([|*_<])", r"\\\1", text)


def _rows(theorem: Theorem) -> dict[str, str]:
    """By left side, the rows of the statements and of the constants that they need."""
    names = [*theorem.statements, *(name for name in theorem.needed() if name in theorem.constants)]
    return {name: display.tex_line(theorem, name) for name in names}


def _conditions(theorem: Theorem) -> list[str]:
    return [f"&{display.tex(theorem, part.relation)}" for part in theorem.conditions.values()]


def _theorem(theorem: Theorem, defined: dict[str, str], said: set[str]) -> Iterator[str]:
    yield f"## {_plain(theorem.title)}"
    faults = f" Errata: {', '.join(fault.id for fault in theorem.errata)}." if theorem.errata else ""
    yield f'`sb.theorem("{theorem.id}")`. Source: {theorem.source}.{faults}'
    if theorem.assumptions:
        short = (
            line.partition(":")[0] if line in said and line.startswith("Assum") else line
            for line in theorem.assumptions
        )
        yield "\n".join(f"- {_plain(line)}" for line in short)
    rows = _rows(theorem)
    for name, statement in theorem.statements.items():
        yield f"`{name}`, {_plain(statement.meaning)}:\n\n{_math([rows[name]])}"
    if theorem.conditions:
        yield f"provided that\n\n{_math(_conditions(theorem))}"
    constants = {row.partition("&")[0]: row for name, row in rows.items() if name in theorem.constants}
    if new := [row for left, row in constants.items() if defined.get(left) != row]:
        yield f"where\n\n{_math(new)}"
    inputs = (spec for name, spec in theorem.inputs.items() if name in theorem.needed())
    meanings = [f"`{spec.name}`, {_plain(spec.meaning)}" for spec in inputs]
    if fresh := [line for line in meanings if line not in said]:
        yield f"Inputs: {'. '.join(fresh)}."
    defined.update(constants)
    said.update(theorem.assumptions, meanings)
    for variant in theorem.variants[1:]:
        other = sb.theorem(theorem.id, variant)
        changed = [row for name, row in _rows(other).items() if rows.get(name) != row and row not in said]
        said.update(row for name, row in _rows(other).items() if name in other.constants)
        if changed:
            lead = "As printed, which is not a guarantee" if variant == "printed" else "In the tight variant"
            yield f"{lead}:\n\n{_math(changed)}"


def theorems() -> Iterator[str]:
    yield "# The theorems"
    yield (
        "Each is shown in its corrected form, followed by the formulas that differ in its other variants. A "
        "constant, an input or a printed form that is not given in a section is as last given above it. "
        "`sabounds theorem ID` shows one whole; [Working with the theorems](symbolic.md) shows how to "
        "substitute, differentiate and evaluate."
    )
    defined: dict[str, str] = {}
    said: set[str] = set()
    for entry in entries():
        yield from _theorem(entry(), defined, said)


def errata_page() -> Iterator[str]:
    yield "# Errata"
    yield (
        "These concern only an early, scanned version of Chen, Maguluri and Zubeldia, arXiv:2303.15740. The "
        "journal version (Annals of Applied Probability 35(2), 2025) was not seen and may have none of them. "
        "They are model-written and model-checked, not peer-reviewed. `sabounds audit` recomputes the "
        "counterexample of each one classed FALSE."
    )
    yield (
        "FALSE: a statement fails. GAP: a proof step fails, and the statement survives. LOOSE: valid but "
        "wasteful. TYPO: a slip whose meaning is clear. OCR: damage in the scanned text."
    )
    titles = {
        "A": "Multiplicative noise",
        "C": "Additive noise",
        "D": "Linear SA",
        "E": "Reinforcement learning",
    }
    for letter, faults in groupby(errata(), lambda fault: fault.id[0]):
        yield f"## {titles[letter]}"
        cells = ([fault.id, fault.kind, fault.where, fault.finding, fault.fix] for fault in faults)
        rows = "\n".join("| " + " | ".join(map(_plain, row)) + " |" for row in cells)
        yield f"| id | class | where | finding | fix |\n|---|---|---|---|---|\n{rows}"


def _documented(title: str, thing: object) -> Iterator[str]:
    yield f"### {title}"
    call = ""
    is_result = isinstance(thing, type) and (hasattr(thing, "to_dict") or issubclass(thing, Exception))
    if callable(thing) and (not is_result or thing is sb.Stepsize) and thing not in (sb.MDP, sb.Problem):
        signature = inspect.signature(thing)
        parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        call = f"{title}{signature.replace(parameters=parameters, return_annotation=signature.empty)}\n\n"
    text = (inspect.getdoc(thing) or "").partition("\nExamples\n")[0].strip()
    yield f"```text\n{call}{text}\n```"
    if is_result and hasattr(thing, "report"):
        names = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())} - {"report", "to_dict"}
        yield "Members: " + ", ".join(f"`{name}`" for name in sorted(names) if name[0] != "_") + "."


def reference() -> Iterator[str]:
    yield "# Python reference"
    yield (
        "After `import sabounds as sb`. Numbers may come as floats, which mean their shortest decimal, as "
        'fractions, or as text such as `"1e-400"`. Results are frozen, print well, render in a notebook, and '
        "give the command's JSON from `to_dict()`. The [proof checker](proof-checker.md) and the "
        "[testing kit](testing-kit.md) have their own pages. Anything not named in the manual is private."
    )
    public = {name: getattr(sb, name) for name in sb.__all__ if not isinstance(getattr(sb, name), ModuleType)}
    public |= {f"MDP.{name}": getattr(sb.MDP, name) for name in ("from_arrays", "from_gymnasium")}
    sections = {
        "Functions": {name: thing for name, thing in public.items() if name.islower()},
        "Classes": {name: thing for name, thing in public.items() if not name.islower()},
        "Plots": {f"plots.{name}": getattr(plots, name) for name in plots.__all__},
    }
    for section, things in sections.items():
        yield f"## {section}"
        for name, thing in sorted(things.items()):
            yield from _documented(f"sb.{name}", thing)


def pages() -> dict[str, str]:
    writers = {"theorems.md": theorems, "errata.md": errata_page, "python.md": reference}
    return {name: "\n\n".join([MARK, *write()]) + "\n" for name, write in writers.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
