"""States and actions as files spell them: numbers from any origin, or names."""

import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.io.cells import CellError
from sabounds.model.errors import InputError
from sabounds.numeric.exact import exact
from sabounds.numeric.text import exact_text

MAX_LABEL_CHARACTERS = 200

Label: TypeAlias = int | Fraction | str


def label(spelling: object) -> Label:
    """A number if it spells one, so that 3, 3.0 and 3e0 are the same state; else the name."""
    text = unicodedata.normalize("NFC", str(spelling).strip())
    if len(text) > MAX_LABEL_CHARACTERS:
        raise InputError(f"the name {text[:40]!r}... is longer than {MAX_LABEL_CHARACTERS} characters")
    if text.isascii() and text.isdigit():
        # 01 and 001 are bit patterns or grid cells more often than padded numbers.
        return int(text) if text[0] != "0" or text == "0" else text
    try:
        is_number = "_" not in text and abs(float(text)) < 1e300 and not text.lower().partition("e")[2][4:]
    except ValueError:
        return text
    if not (is_number and text.isascii()):
        return text
    value = exact(text)
    return value.numerator if value.denominator == 1 else value


def in_order(labels: Iterable[Label]) -> list[Label]:
    """The distinct labels: by size if all are numbers or digits, else as they first appear."""
    distinct = list(dict.fromkeys(labels))
    if any(isinstance(item, str) and not (item.isascii() and item.isdigit()) for item in distinct):
        return distinct
    return sorted(distinct, key=lambda item: int(item) if isinstance(item, str) else item)


def label_array(labels: Sequence[Label]) -> NDArray[Any]:
    """Integers if they all are, else text."""
    if all(isinstance(item, int) and abs(item) < 2**63 for item in labels):
        return np.array(labels, dtype=np.int64)
    return np.array([item if isinstance(item, str) else exact_text(item) for item in labels], dtype=object)


def positions(labels: Iterable[object]) -> dict[Label, int]:
    return {label(item): place for place, item in enumerate(labels)}


class LabelColumn:
    """A converter for `Table.read`. It gives each cell's index into `labels`."""

    def __init__(self, *, may_be_empty: bool = False) -> None:
        self._may_be_empty = may_be_empty
        self._codes: dict[str, int] = {}
        self.labels: list[Label] = []

    def __call__(self, cells: Sequence[str]) -> NDArray[np.int32]:
        for cell in dict.fromkeys(cells):
            if cell not in self._codes:
                if not (self._may_be_empty or cell.strip()):
                    raise CellError(cell, "must name a state or an action")
                self._codes[cell] = len(self.labels)
                self.labels.append(label(cell))
        return np.array(list(map(self._codes.__getitem__, cells)), dtype=np.int32)

    def indices(self, codes: NDArray[Any], known: dict[Label, int], missing: int) -> NDArray[np.int32]:
        """Each cell's position among the `known` labels."""
        return np.array([known.get(item, missing) for item in self.labels], dtype=np.int32)[codes]
