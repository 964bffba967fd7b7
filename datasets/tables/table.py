"""Named columns that can say where each cell came from."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from viewbench.datasets.dataset import DatasetError, Indices
from viewbench.datasets.names import canonical, listing
from viewbench.datasets.roles import Roles

Mask = NDArray[np.bool_]
Text = NDArray[np.object_]  # of str

ROLES = ("id", "label", "group", "time")
BLANK_WORDS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?")
SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|[Ii]ndex|level_0")


@dataclass(frozen=True, eq=False)
class Table:
    """One file or DataFrame. A file's columns are all text; a frame's are text or numbers."""

    name: str
    columns: dict[str, pa.ChunkedArray]
    positions: Indices  # (rows,) each row's place in the source, counting the blank rows that were dropped
    roles: Roles = field(default_factory=Roles)
    separator: str = ","
    line_of: Callable[[int], int] = lambda row: row + 1
    remedy: str = "list the column under categorical or ignore"  # for a column that is refused as a feature
    view: str | None = None  # the name of a file or frame that is one view; a wide table has none

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def role_columns(self) -> dict[str, str]:
        """Role -> column, for the roles that this table has."""
        found = {}
        for role in ROLES:
            given = getattr(self.roles, role)
            names = [given] if given in self.columns else self._by_canonical.get(canonical(given or role), [])
            if len(names) > 1:
                raise DatasetError(f"{self.name}: {listing(names)} could each be the {role}; use --{role}")
            if names and (given or not self._is_claimed(names[0])):
                found[role] = names[0]
        return found

    def _is_claimed(self, column: str) -> bool:
        """Whether the user gave the column another use, so that it takes no role by default."""
        given = tuple(filter(None, (self.roles.label, self.roles.group, self.roles.time)))
        return self.is_listed(column, self.roles.ignore) or canonical(column) in _canonical_set(given)

    def spellings(self, column: str) -> tuple[str, ...]:
        """What the settings may call a column: `feature` or `view.feature`."""
        if self.view is not None:
            return column, f"{self.view}.{column}"
        view, _, feature = (part.strip() for part in column.partition("."))
        return (column, feature, f"{view}.{feature}") if view and feature else (column,)

    def is_listed(self, column: str, names: tuple[str, ...]) -> bool:
        return bool(names) and not _canonical_set(names).isdisjoint(map(canonical, self.spellings(column)))

    def is_saved_index(self, column: str) -> bool:
        """pandas saves its index under no name, or as `index` after `reset_index`."""
        if not SAVED_INDEX.fullmatch(column):
            return False
        text = self.text(column)
        return column.startswith("Unnamed") or (all(map(str.isdecimal, text)) and len(set(text)) == len(text))

    @cached_property
    def _by_canonical(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.columns:
            alike.setdefault(canonical(name), []).append(name)
        return alike

    @property
    def blank_words(self) -> tuple[str, ...]:
        return (*BLANK_WORDS, *self.roles.missing)

    def text(self, column: str) -> Text:
        """A column's cells as tidy text."""
        encoded = (
            self.columns[column].cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
        )
        values = np.array([tidy(value) for value in encoded.dictionary.to_pylist()], dtype=object)
        return values[encoded.indices.to_numpy()]

    def error(self, column: str, row: int, problem: str) -> DatasetError:
        return DatasetError(f"{self.name}, column {column!r}, row {self.line_of(int(row))}: {problem}")

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Stop at the first wrong cell, if there is one. `problem` continues a sentence after its value."""
        if wrong.any():
            row = int(wrong.argmax())
            value = tidy(str(self.columns[column][row]))
            raise self.error(column, row, f"{repr(value[:40]) if value else 'a blank cell'} {problem}")


def tidy(text: str) -> str:
    """`text` without padding, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", text.replace("\0", "").strip())


@lru_cache(maxsize=16)
def _canonical_set(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(canonical, names))


def matches(cells: pa.ChunkedArray, pattern: str) -> Mask:
    """(rows,) true where the whole cell fits the regular expression."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False).to_numpy()


def whole(code: str) -> str:
    """`12.0` as `12`: a blank cell makes pandas save a column of whole numbers that way."""
    return re.sub(r"^(-?\d+)(\.0+|,00?)$", r"\1", code)
