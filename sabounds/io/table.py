"""Delimited text as people and spreadsheets save it, read column by column in chunks."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.io.files import open_text
from sabounds.model.errors import InputError
from sabounds.numeric.exact import exact

MAX_TABLE_BYTES = 1_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_LINE_CHARACTERS = 10_000_000

_TOP_LINES = 50
_CHUNK_CELLS = 20_000
_DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d+,\d+(?:[eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2},\d{3}")

Converter: TypeAlias = Callable[[Sequence[str]], NDArray[Any]]
_Row: TypeAlias = tuple[int, list[str]]


class CellError(Exception):
    """A converter cannot read a cell. The table adds the line and the column."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation. A prime stays: s' is not s."""
    return re.sub(r"[^\w']|_", "", name.casefold().replace("\u2019", "'"))


def number(cell: str) -> float | None:
    """The finite number in a cell, which may be a ratio such as 1/3; None if there is none."""
    text = cell.replace("\u2212", "-")
    try:
        value = float(exact(text) if "/" in text else text)
    except (ValueError, OverflowError):
        return None
    return value if abs(value) < np.inf else None


@contextmanager
def open_table(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator["Table"]:
    """The table below the first of the top rows that `is_header`; errors raised inside name the file."""
    with open_text(path, MAX_TABLE_BYTES) as stream:
        yield Table(stream, is_header)


class Table:
    """Attributes: `header` (empty if there is none), `width`, and `top`, the first rows of the file."""

    def __init__(self, stream: TextIO, is_header: Callable[[list[str]], bool]) -> None:
        self._rows = _rows(stream)
        top = list(islice(self._rows, _TOP_LINES))
        self.top = [_trimmed(cells) for _, cells in top]
        if not top:
            raise InputError("the file is empty")
        self.header: list[str] = []
        for place, cells in enumerate(self.top):
            names = [cells[0].removeprefix("# "), *cells[1:]]
            if is_header(names):
                self.header, top = names, top[place + 1 :]
                break
        top = [row for row in top if not row[1][0].startswith("# ")]
        self.width = len(self.header) or max((len(_trimmed(cells)) for _, cells in top), default=0)
        if self.width > MAX_COLUMNS:
            raise InputError(f"the table has {self.width:,} columns, above the limit of {MAX_COLUMNS:,}")
        self._rows = chain(top, (row for row in self._rows if not row[1][0].startswith("# ")))
        self._marks: dict[str, str] = {}

    def read(self, converters: Mapping[int, Converter]) -> dict[int, NDArray[Any]]:
        """The chosen columns, each through its converter."""
        parts: dict[int, list[NDArray[Any]]] = {column: [] for column in converters}
        count = 0
        while chunk := list(islice(self._rows, max(200, _CHUNK_CELLS // max(1, self.width)))):
            if (count := count + len(chunk)) > MAX_ROWS:
                raise InputError(f"the table has more rows than the limit of {MAX_ROWS:,}")
            rows = (cells if len(cells) == self.width else self._fitted(line, cells) for line, cells in chunk)
            columns = list(zip(*rows, strict=True))
            for column, convert in converters.items():
                try:
                    parts[column].append(convert(columns[column]))
                except CellError as error:
                    line = chunk[columns[column].index(error.cell)][0]
                    raise self._cell_error(
                        line, column, error, is_top=line == chunk[0][0] and count == len(chunk)
                    ) from None
        if not count:
            raise InputError("the table has no rows of data")
        return {column: np.concatenate(arrays) for column, arrays in parts.items()}

    def _cell_error(self, line: int, column: int, error: CellError, *, is_top: bool) -> InputError:
        name = repr(self.header[column][:40]) if self.header else column + 1
        cell = repr(error.cell.strip()[:40]) if error.cell.strip() else "the empty cell"
        hint = "; if this line holds units or a title, delete it" if is_top else ""
        return InputError(f"line {line}, column {name}: {cell} {error}{hint}")

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        if any(cell.strip() for cell in cells[self.width :]):
            raise InputError(
                f"line {line} has {len(_trimmed(cells))} cells, but the table has {self.width} columns: "
                "look for a decimal comma, a stray separator or a missing column name"
            )
        return (cells + [""] * self.width)[: self.width]

    def numbers(self, cells: Sequence[str]) -> NDArray[np.float64]:
        """The converter for a column of finite numbers."""
        plain = self._with_decimal_points(cells)
        try:
            values = np.array(list(map(float, plain)))
        except ValueError:
            values = np.array([number(cell) for cell in plain], dtype=float)
        if not np.isfinite(values).all():
            cell = cells[int(np.argmin(np.isfinite(values)))]
            raise CellError(cell, "is not a finite number such as -0.25, 1e-3 or 1/3")
        return values

    def _with_decimal_points(self, cells: Sequence[str]) -> Sequence[str]:
        """Decimal commas count only if one cannot be a thousands mark, and no number has a point."""
        joined = "".join(cells)
        if "." in joined and "." not in self._marks:
            self._marks["."] = next(cell for cell in cells if "." in cell)
        commas = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell.strip())] if "," in joined else []
        for cell in commas:
            if not _MAYBE_THOUSANDS.fullmatch(cell.strip()):
                self._marks.setdefault(",", cell)
        if commas and "," not in self._marks:
            raise CellError(commas[0], "may hold a decimal or a thousands comma: write 1.234 or 1234")
        if len(self._marks) == 2:
            raise CellError(
                commas[0] if commas else self._marks["."],
                f"is ambiguous, as the table has both {self._marks['.'][:20]} and {self._marks[','][:20]}: "
                "use a decimal point throughout, and no thousands marks",
            )
        return [cell.replace(",", ".") for cell in cells] if commas else cells


def _trimmed(cells: list[str]) -> list[str]:
    end = max(place for place, cell in enumerate(cells) if cell.strip())
    return [cell.strip() for cell in cells[: end + 1]]


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield "\n" if line.startswith(("```", "sep=")) else line


def _rows(stream: TextIO) -> Iterator[_Row]:
    """The rows that are not blank, with their line numbers."""
    lines = _lines(stream)
    top = list(islice(lines, _TOP_LINES))
    separator = _separator([line for line in top if not line.startswith("# ")])
    lines = chain(top, lines)
    if separator == " ":  # `# x y`, the header that NumPy writes, stays one comment mark and two names.
        lines = (line.strip().replace("# ", '"# "', 1) + "\n" for line in lines)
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
