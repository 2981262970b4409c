"""Delimited text as people and spreadsheets save it, read column by column in chunks."""

import csv
import re
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.io.cells import CellError, NumberColumns
from sabounds.io.files import open_text
from sabounds.model.errors import InputError

MAX_TABLE_BYTES = 1_000_000_000
MAX_LINES = 20_000_000
MAX_CELLS = 150_000_000
MAX_COLUMNS = 100_000
MAX_LINE_CHARACTERS = 10_000_000

_TOP_LINES = 50
_CHUNK_CELLS = 20_000

Converter: TypeAlias = Callable[[Sequence[str]], NDArray[Any]]
_Row: TypeAlias = tuple[int, list[str]]


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation. A prime stays: s' is not s."""
    return re.sub(r"[^\w']|_", "", name.casefold().replace("\u2019", "'"))


@contextmanager
def open_table(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator["Table"]:
    """The table below the first of the top rows that `is_header`; errors raised inside name the file."""
    with open_text(path, MAX_TABLE_BYTES) as stream:
        yield Table(stream, _count_lines(path), is_header)


class Table:
    """Attributes: `header` (empty if there is none), `width`, `top` (the first rows of the file) and,
    after `read`, `lines` (each row's line number)."""

    def __init__(self, stream: TextIO, line_count: int, is_header: Callable[[list[str]], bool]) -> None:
        separator, lines = _separated(stream)
        rows = _rows(lines, separator)
        top = list(islice(rows, _TOP_LINES))
        if not top:
            raise InputError("the file is empty")
        self.top = [_trimmed(cells) for _, cells in top]
        named = [[cells[0].removeprefix("# "), *cells[1:]] for cells in self.top]
        places = [place for place, names in enumerate(named) if is_header(names)]
        # A title is narrower than the data below it.
        places.sort(key=lambda place: len(named[place]) < len(named[-1]))
        self.header = named[places[0]] if places else []
        top = [row for row in top[places[0] + 1 if places else 0 :] if not row[1][0].startswith("# ")]
        self.width = len(self.header) or max((len(_trimmed(cells)) for _, cells in top), default=0)
        if self.width > MAX_COLUMNS or self.width * line_count > MAX_CELLS:
            raise InputError(
                f"the table has {self.width:,} columns and {line_count:,} lines, above the limit of "
                f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
            )
        self._rows = chain(top, (row for row in rows if not row[1][0].startswith("# ")))
        self.numbers = NumberColumns(expects_commas=separator == ";")
        self.lines = array("i")

    def read(self, converters: Mapping[int, Converter]) -> dict[int, NDArray[Any]]:
        """The chosen columns, each through its converter. `numbers` is the one for numbers."""
        parts: dict[int, list[NDArray[Any]]] = {column: [] for column in converters}
        while chunk := list(islice(self._rows, max(200, _CHUNK_CELLS // max(1, self.width)))):
            self.lines.extend([line for line, _ in chunk])
            rows = (cells if len(cells) == self.width else self._fitted(line, cells) for line, cells in chunk)
            columns = list(zip(*rows, strict=True))
            for column, convert in converters.items():
                try:
                    parts[column].append(convert(columns[column]))
                except CellError as error:
                    raise self._cell_error(chunk[columns[column].index(error.cell)], column, error) from None
        if not self.lines:
            raise InputError("the table has no rows of data")
        self.numbers.require_plain_points()
        return {column: np.concatenate(arrays) for column, arrays in parts.items()}

    def _cell_error(self, row: _Row, column: int, error: CellError) -> InputError:
        line, cells = row
        name = repr(self.header[column][:40]) if self.header else column + 1
        cell = repr(error.cell.strip()[:40]) if error.cell.strip() else "the empty cell"
        is_text = not any(character.isdigit() for character in "".join(cells))
        hint = "; if this line holds units or a title, delete it" if is_text else ""
        return InputError(f"line {line}, column {name}: {cell} {error}{hint}")

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        if any(cell.strip() for cell in cells[self.width :]):
            raise InputError(
                f"line {line} has {len(_trimmed(cells))} cells, but the table has {self.width} columns: "
                "look for a decimal comma, a stray separator or a missing column name"
            )
        return (cells + [""] * self.width)[: self.width]


def _count_lines(path: Path) -> int:
    feeds = returns = 0
    with path.open("rb") as stream:
        while piece := stream.read(1 << 20):
            feeds, returns = feeds + piece.count(b"\n"), returns + piece.count(b"\r")
            if max(feeds, returns) > MAX_LINES:
                raise InputError(f"the file has more lines than the limit of {MAX_LINES:,}")
    return max(feeds, returns)


def _trimmed(cells: list[str]) -> list[str]:
    end = max(place for place, cell in enumerate(cells) if cell.strip())
    return [cell.strip() for cell in cells[: end + 1]]


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield "\n" if line.startswith(("```", "sep=")) else line


def _separated(stream: TextIO) -> tuple[str, Iterator[str]]:
    """The separator and the lines."""
    rest = _lines(stream)
    top = list(islice(rest, _TOP_LINES))
    separator = _separator([line for line in top if not line.startswith("# ")])
    if separator == " ":  # In `# x y`, the header that NumPy writes, the mark is no column.
        return separator, (line.strip().replace("# ", '"# "', 1) + "\n" for line in chain(top, rest))
    return separator, chain(top, rest)


def _rows(lines: Iterator[str], separator: str) -> Iterator[_Row]:
    """The rows that are not blank, with their line numbers."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; look for a quote that is not closed") from None


def _separator(lines: list[str]) -> str:
    """The separator found on most lines. Spaces count only if there is no other."""
    bare = [re.sub(r'"[^"]*"', "x", line.strip(" \n")) for line in lines if line.strip()]
    found = {separator: sum(separator in line for line in bare) for separator in "\t;|, "}
    best = max("\t;|,", key=found.__getitem__)
    return " " if 2 * found[best] < len(bare) < 2 * found[" "] else best
