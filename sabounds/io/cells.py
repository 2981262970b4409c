"""Numbers and truth values as the cells of a table spell them."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sabounds.model.errors import InputError
from sabounds.numeric.exact import exact

_DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d+,\d+(?:[eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_TRUE_FALSE = {"true": 1.0, "false": 0.0}
_TRUTH = _TRUE_FALSE | {"t": 1.0, "yes": 1.0, "y": 1.0, "f": 0.0, "no": 0.0, "n": 0.0, "": 0.0}


class CellError(Exception):
    """A converter cannot read a cell. The table adds the line and the column."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def number(cell: str) -> float | None:
    """The finite number in a cell, which may be a ratio such as 1/3; None if there is none."""
    text = cell.replace("\u2212", "-")
    try:
        value = float(exact(text) if "/" in text else text)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def truth_values(cells: Sequence[str]) -> NDArray[np.bool_]:
    """The converter for a column of flags. An empty cell is false."""
    meaning = {cell: _TRUTH.get(cell.strip().lower(), number(cell)) for cell in dict.fromkeys(cells)}
    for cell, value in meaning.items():
        if value not in (0, 1):
            raise CellError(cell, "must be true or false, or 1 or 0")
    return np.array([meaning[cell] for cell in cells], dtype=bool)


class NumberColumns:
    """The converter for all of a table's columns of finite numbers.

    Decimal commas count only if one of them cannot be a thousands mark, and no number has a point.
    """

    def __init__(self, *, expects_commas: bool) -> None:
        self._points_in_doubt = expects_commas
        self._point = self._comma = ""

    def __call__(self, cells: Sequence[str]) -> NDArray[np.float64]:
        plain = self._with_decimal_points(cells)
        try:
            values = np.array(list(map(float, plain)))
        except ValueError:
            values = np.array([_TRUE_FALSE.get(cell.strip().lower(), number(cell)) for cell in plain], float)
        if not np.isfinite(values).all():
            cell = cells[int(np.argmin(np.isfinite(values)))]
            raise CellError(cell, "is not a finite number such as -0.25, 1e-3 or 1/3")
        return values

    def require_plain_points(self) -> None:
        """Once all is read: where commas are the custom, 1.500 alone may mean 1500."""
        if self._point and self._points_in_doubt:
            raise InputError(f"{self._point!r} may hold a decimal or a thousands point: write 1.5 or 1500")

    def _with_decimal_points(self, cells: Sequence[str]) -> Sequence[str]:
        joined = "".join(cells)
        if "." in joined and (self._points_in_doubt or not self._point):
            points = [cell for cell in cells if "." in cell]
            self._point = self._point or points[0]
            self._points_in_doubt &= all(_MAYBE_THOUSANDS.fullmatch(cell.strip()) for cell in points)
        commas = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell.strip())] if "," in joined else []
        certain = (cell for cell in commas if not _MAYBE_THOUSANDS.fullmatch(cell.strip()))
        self._comma = self._comma or next(certain, "")
        if commas and not self._comma:
            raise CellError(commas[0], "may hold a decimal or a thousands comma: write 1.5 or 1500")
        if self._point and self._comma:
            raise CellError(
                commas[0] if commas else self._point,
                f"is ambiguous, as the table has both {self._point[:20]!r} and {self._comma[:20]!r}: "
                "use a decimal point throughout, and no thousands marks",
            )
        if commas:
            return [cell.replace(",", ".") for cell in cells]
        return cells
