"""Cells as numbers, under the decimal mark that their file uses."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from viewbench.datasets.tables.table import Mask, Table, matches

Values = NDArray[np.float64]

OTHER_MARK = {".": ",", ",": "."}
SPACERS = " '’\u00a0\u202f"  # between thousands, under either mark
AMBIGUOUS = r"\s*[+−-]?[1-9]\d{0,2}[.,]\d{3}\s*"  # 1,234 and 1.234


def _grouped(mark: str) -> str:
    return rf"\s*[+−-]?[1-9]\d{{0,2}}([{OTHER_MARK[mark]}{SPACERS}]\d{{3}})+([{mark}]\d*)?\s*"


def _number(mark: str) -> str:
    return rf"\s*[+−-]?((\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))\s*|{_grouped(mark)}"


class NumberReader:
    """Reads the columns of one table. A value such as 1,234 is read only where the file settles it."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def read(self, column: str) -> tuple[Values, Mask]:
        """The values, with NaN for blanks and text, and which cells are text."""
        cells = self.table.columns[column]
        plain = self._read_plain(cells)
        values, is_text = (
            self._read_with_care(column) if plain is None else (plain, np.zeros(len(cells), bool))
        )
        if self.table.roles.missing:
            codes = pa.chunked_array([self.table.roles.missing])
            values = np.where(np.isin(values, _parse(codes, ".")), np.nan, values)
        return values, is_text

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark: as set, or as shown by the first column with a value that fits only one."""
        if self.table.roles.decimal:
            return self.table.roles.decimal
        for cells in self._candidates:
            if not (_holds(cells, ".") or _holds(cells, ",")):
                continue
            points, commas = (matches(cells, _number(mark)).sum() for mark in ".,")
            if points != commas:
                return "." if points > commas else ","
        return "." if self.table.separator == "," else None

    @cached_property
    def _candidates(self) -> list[pa.ChunkedArray]:
        """The columns that may hold measurements."""
        codes = [column for role, column in self.table.role_columns.items() if role != "time"]
        unread = (*self.table.roles.categorical, *self.table.roles.ignore)
        return [
            cells
            for name, cells in self.table.columns.items()
            if pa.types.is_string(cells.type) and name not in codes and not self.table.is_listed(name, unread)
        ]

    @cached_property
    def _separates_thousands(self) -> bool:
        """Whether the other mark is known to separate thousands, as it is after 1,234.5 or 1,234,567."""
        return self.table.roles.decimal is not None or any(
            (matches(cells, _grouped(self.mark or ".")) & ~matches(cells, AMBIGUOUS)).any()
            for cells in self._candidates
        )

    def _read_plain(self, cells: pa.ChunkedArray) -> Values | None:
        """The quick way, for the many columns that hold bare numbers and leave no doubt."""
        if not pa.types.is_string(cells.type):
            return _floats(cells)
        if self.mark != "." and _holds(cells, "."):
            return None
        try:
            return _floats(pc.replace_substring(cells, ",", ".") if self.mark == "," else cells)
        except pa.ArrowInvalid:
            return None

    def _read_with_care(self, column: str) -> tuple[Values, Mask]:
        cells = pc.utf8_trim_whitespace(self.table.columns[column].fill_null(""))
        words = [word.lower() for word in (*self.table.blank_words, "None", "-")]
        blank = pc.is_in(pc.utf8_lower(cells), pa.array(words)).to_numpy()
        cells = pc.if_else(blank, None, cells)
        if (values := self._read_plain(cells)) is not None:
            return values, np.zeros_like(blank)
        self.table.refuse(
            column,
            self._in_doubt(cells),
            'may have a decimal mark or a thousands separator; set decimal = "." or ","',
        )
        mark = self.mark or "."
        values = _parse(cells, mark)
        is_text = np.isnan(values) & ~blank
        if is_text.any():
            if (blank | matches(cells, "(?i:true|false)")).all():
                return np.where(blank, np.nan, matches(cells, "(?i:true)")), np.zeros_like(blank)
            other = is_text & matches(cells, _number(OTHER_MARK[mark]))
            self.table.refuse(column, other, f"is not a number under this file's decimal mark {mark!r}")
        return values, is_text

    def _in_doubt(self, cells: pa.ChunkedArray) -> Mask:
        doubt = matches(cells, AMBIGUOUS)
        if not doubt.any():
            return doubt
        if self.mark is not None:
            thousands = doubt & matches(cells, f".*[{OTHER_MARK[self.mark]}].*")
            return thousands & (thousands.any() and not self._separates_thousands)
        # Software writes 1.234 between tabs; a spreadsheet that groups thousands also has values like 12.
        if self.table.separator != ";" and not matches(cells, r"[+-]?\d{1,3}").any():
            return doubt & matches(cells, ".*,.*")
        return doubt


def _parse(cells: pa.ChunkedArray, mark: str) -> Values:
    """NaN where a cell is no number under this mark."""
    numbers = pc.if_else(matches(cells, _number(mark)), cells, None)
    bare = pc.replace_substring_regex(numbers, rf"[\s{OTHER_MARK[mark]}{SPACERS}]", "")
    return _floats(pc.replace_substring(pc.replace_substring(bare, mark, "."), "−", "-"))


def _holds(cells: pa.ChunkedArray, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


def _floats(cells: pa.ChunkedArray) -> Values:
    return cells.cast(pa.float64(), safe=False).to_numpy()
