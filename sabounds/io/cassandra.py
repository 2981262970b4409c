"""An MDP from Cassandra's text format (`.mdp`): the POMDP file format without observations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from sabounds.io.cassandra_entries import ANY, MAX_ENTRIES, Entries
from sabounds.io.cells import number
from sabounds.io.files import open_text
from sabounds.io.labels import label, label_array
from sabounds.model.errors import InputError
from sabounds.model.inputs import choice, real, whole
from sabounds.model.mdp import MDP, Floats
from sabounds.model.mdp_assembly import from_outcomes

MAX_CASSANDRA_BYTES = 200_000_000

_KEYWORD = re.compile(
    r"(?<!\S)(T|R|O|(?i:discount|values|states|actions|observations|start(?:\s++(?:in|ex)clude)?))\s*+:"
)
POMDP_REFUSAL = "this is a POMDP (it has observations), and the bounds need a fully observed MDP"


def read_cassandra(path: Path) -> MDP:
    with open_text(path, MAX_CASSANDRA_BYTES) as stream:
        return parse_cassandra(stream.read())


def parse_cassandra(text: str) -> MDP:
    text = re.sub(r"#.*|```.*", "", text)
    model = _Model()
    for position, keyword, body in _statements(text):
        try:
            model.read(keyword, body)
        except InputError as error:
            line = text.count("\n", 0, position) + 1
            raise InputError(f"line {line}: {error}") from None
    return model.mdp()


def _statements(text: str) -> Iterator[tuple[int, str, str]]:
    """Each statement's position, keyword and body. What precedes the first has the keyword ""."""
    position, keyword, begin = len(text) - len(text.lstrip()), "", 0
    for match in _KEYWORD.finditer(text):
        body = text[begin : match.start()].strip()
        if keyword in ("T", "R") and body[-1:] in ("", ":") and body.count(":") < 3:
            continue  # An action or a state that is named like a keyword, as in `T: R : 0 : 1 0.5`.
        if keyword or body:
            yield position, keyword, body
        position, keyword, begin = match.start(), match[1], match.end()
    if keyword or text.strip():
        yield position, keyword, text[begin:].strip()


class _Names:
    """The states or the actions: a count, or a list of names. Either way an index may stand for one."""

    def __init__(self, what: str, words: list[str]) -> None:
        self.what = what
        named = len(words) != 1 or number(words[0]) is None
        self.count = whole(
            f"the number of {what}s", len(words) if named else words[0], at_least=1, at_most=MAX_ENTRIES
        )
        self.names = words if named else []
        self._index = {name: place for place, name in enumerate(self.names)}
        if len(self._index) < len(self.names) or any(":" in name or name == "*" for name in self.names):
            raise InputError(f"the {what}s must be a count or distinct names, not {' '.join(words)[:60]!r}")
        self._index["*"] = ANY

    def __getitem__(self, word: str) -> int:
        if word not in self._index:
            if not (word.isascii() and word.isdigit() and len(word) < 10 and int(word) < self.count):
                raise InputError(
                    f"unknown {self.what} {word[:40]!r}: use a declared name, *, or 0 to {self.count - 1}"
                )
            self._index[word] = int(word)
        return self._index[word]

    def labels(self) -> np.ndarray:
        return label_array([label(name) for name in self.names]) if self.names else np.arange(self.count)


class _Model:
    def __init__(self) -> None:
        self.declared: set[str] = set()
        self.names: dict[str, _Names] = {}
        self.entries = {"T": Entries(), "R": Entries()}
        self.discount: Fraction | None = None
        self.is_cost = False
        self.start: Floats | None = None

    def read(self, keyword: str, body: str) -> None:
        if keyword in self.entries:
            self._read_entry(keyword, body)
            return
        if not keyword:
            raise InputError(f"expected discount:, values:, states: or actions:, not {body[:40]!r}")
        keyword, *manner = keyword.lower().split()
        if keyword in ("o", "observations"):
            raise InputError(POMDP_REFUSAL)
        if keyword in self.declared:
            raise InputError(f"{keyword} is given twice")
        self.declared.add(keyword)
        if keyword == "discount":
            self.discount = real("discount", body, at_least=0, at_most=1)
        elif keyword == "values":
            self.is_cost = choice("values", body.lower().removesuffix("s"), ("reward", "cost")) == "cost"
        elif keyword == "start":
            self.start = self._read_start(body.split(), manner)
        else:
            self.names[keyword] = _Names(keyword[:-1], body.split())

    def _declared(self, keyword: str) -> _Names:
        if keyword not in self.names:
            raise InputError(f"the line '{keyword}: ...' is missing: it must come before start:, T: and R:")
        return self.names[keyword]

    def _read_start(self, words: list[str], manner: list[str]) -> Floats:
        states = self._declared("states")
        if not manner and words == ["uniform"]:
            return np.full(states.count, 1 / states.count)
        if not manner and (len(words) != 1 or (states.count == 1 and number(words[0]) == 1)):
            return np.array(_numbers(words, states.count))
        listed = np.zeros(states.count, dtype=bool)
        for state in {states[word] for word in words}:
            listed[slice(None) if state == ANY else state] = True
        chosen = ~listed if manner == ["exclude"] else listed
        return chosen / max(1, chosen.sum())

    def _read_entry(self, keyword: str, body: str) -> None:
        states, actions, entries = self._declared("states"), self._declared("actions"), self.entries[keyword]
        *fields, rest = body.split(":")
        last, *words = rest.split() or [""]
        fields = [*map(str.strip, fields), last]
        if keyword == "R" and len(fields) == 4 and last == "*":  # POMDP style: any observation.
            fields.pop()
        if len(fields) > 3 or any(len(field.split()) != 1 for field in fields):
            raise InputError(
                f"cannot read {keyword}: {body[:50]!r}: write {keyword}: action : state : next-state value"
            )
        action = actions[fields[0]]
        state = states[fields[1]] if len(fields) > 1 else ANY
        if len(fields) == 3:
            entries.add(action, state, states[fields[2]], _numbers(words, 1)[0])
        elif keyword == "T" and words == ["uniform"]:
            entries.add(action, state, ANY, 1 / states.count)
        elif keyword == "T" and words == ["identity"] and len(fields) == 1:
            every = np.arange(states.count)
            entries.replace(action, ANY, every, every, np.ones(states.count))
        elif keyword == "T" and words == ["reset"] and len(fields) == 2:
            row = self._read_start(["uniform"], []) if self.start is None else self.start
            entries.replace_row(action, state, row)
        elif len(fields) == 2:
            entries.replace_row(action, state, np.array(_numbers(words, states.count)))
        else:
            matrix = np.reshape(_numbers(words, states.count**2), (states.count, states.count))
            rows, columns = np.nonzero(matrix)
            entries.replace(action, ANY, rows, columns, matrix[rows, columns])

    def mdp(self) -> MDP:
        if not self.declared:
            raise InputError("the file is empty")
        states, actions = self._declared("states"), self._declared("actions")
        shape = (actions.count, states.count, states.count)
        if actions.count * states.count > MAX_ENTRIES:
            raise InputError(f"states times actions is above the limit of {MAX_ENTRIES:,} for this format")
        places = self.entries["T"].support(shape)
        listed = np.zeros(shape[:2], dtype=bool)
        listed[places[:2]] = True
        if not listed.all():
            action, state = np.unravel_index(np.argmin(listed), listed.shape)
            raise InputError(
                f"state {states.labels()[state]}, action {actions.labels()[action]} has no T: entry, "
                "so its probabilities sum to 0, not 1"
            )
        reward = self.entries["R"].at(places, shape)
        mdp = from_outcomes(
            action=places[0],
            state=places[1],
            next_state=places[2],
            probability=self.entries["T"].at(places, shape),
            reward=-reward if self.is_cost else reward,
            state_labels=states.labels(),
            action_labels=actions.labels(),
            start=self.start,
        )
        return replace(mdp, discount=self.discount)


def _numbers(words: list[str], count: int) -> list[float]:
    values = []
    for word in words:
        if (value := number(word)) is None:
            raise InputError(f"{word[:40]!r} is not a finite number")
        values.append(value)
    if len(values) != count:
        raise InputError(f"expected {count:,} number{'s' * (count > 1)} here, but found {len(values):,}")
    return values
