"""Which rows of several tables describe the same sample."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from viewbench.datasets.dataset import DatasetError, Indices, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.names import canonical
from viewbench.datasets.tables.parsing import INDEX
from viewbench.datasets.tables.table import Table, Text, matches


@dataclass(frozen=True, eq=False)
class Join:
    """The samples of some tables, in the order in which they first appear."""

    ids: Text  # (samples,) row numbers if the tables have no IDs
    samples: dict[Table, Indices]  # per table (rows,) the sample that each row describes
    by_id: bool

    def spread(self, table: Table, matrix: Matrix) -> Matrix:
        """A table's matrix with one row per sample, all NaN for the samples that the table lacks."""
        if np.array_equal(self.samples[table], np.arange(len(self.ids))):
            return matrix
        check_size(len(self.ids) * matrix.shape[1], table.name)
        full = np.full((len(self.ids), matrix.shape[1]), np.nan, np.float32)
        full[self.samples[table]] = matrix
        return full

    def error(self, sample: int, problem: str) -> DatasetError:
        """An error at the first row that describes the sample."""
        table = next(table for table, samples in self.samples.items() if sample in samples)
        line = table.line_of(int((self.samples[table] == sample).argmax()))
        subject = f"ID {self.ids[sample]!r}" if self.by_id else "the row"
        return DatasetError(f"{table.name}, row {line}: {subject} {problem}")


def join(tables: list[Table]) -> Join:
    """Match rows by ID, or by position if no table has anything like an ID."""
    id_columns = _id_columns(tables)
    if not id_columns:
        _check_positions(tables)
        places = np.unique(np.concatenate([table.positions for table in tables]))
        samples = {table: np.searchsorted(places, table.positions) for table in tables}
        return Join((places + 1).astype(str).astype(object), samples, by_id=False)

    codes, ids = pd.factorize(np.concatenate([_ids(table, id_columns[table]) for table in tables]))
    parts = np.split(codes, np.cumsum([len(table) for table in tables])[:-1])
    joined = Join(ids, dict(zip(tables, parts, strict=True)), by_id=True)
    _refuse_respelled_ids(joined)
    return joined


def _id_columns(tables: list[Table]) -> dict[Table, str]:
    """The ID column of every table, or of none. A saved index is one unless it merely counts the rows."""
    found = {table: table.role_columns["id"] for table in tables if "id" in table.role_columns}
    indexed = [table for table in tables if INDEX in table.columns]
    if not found and len(tables) > 1 and (index := _telling_index(tables)):
        found = {table: index for table in tables if index in table.columns}
    elif not found and len(tables) == 1 and indexed and not matches(tables[0].columns[INDEX], r"\d+").all():
        found = {tables[0]: INDEX}
    for table in tables:
        if found and table not in found:
            other, column = next(iter(found.items()))
            raise DatasetError(f"{table.name} has no column {column!r} to match its rows with {other.name}")
    return found


def _telling_index(tables: list[Table]) -> str | None:
    """A saved index that does more than count the rows. One with a name must be in every table."""
    named = [name for name in tables[0].columns if all(_has_index(table, name) for table in tables)]
    for name in (INDEX, *named):
        if not all(_counts_rows(table, name) for table in tables if name in table.columns):
            return name
    return None


def _has_index(table: Table, name: str) -> bool:
    return (
        name in table.columns and table.is_saved_index(name) and not table.is_listed(name, table.roles.ignore)
    )


def _counts_rows(table: Table, column: str) -> bool:
    index = table.text(column).astype(str)
    return any((index == (np.arange(len(table)) + start).astype(str)).all() for start in (0, 1))


def _ids(table: Table, column: str) -> Text:
    ids = table.text(column)
    table.refuse(column, ids == "", "is not an ID")
    repeated = pd.Series(ids).duplicated().to_numpy()
    if repeated.any():
        first = table.line_of(int((ids == ids[repeated.argmax()]).argmax()))
        table.refuse(column, repeated, f"is a duplicate of the ID in row {first}; each row needs its own")
    return ids


def _refuse_respelled_ids(joined: Join) -> None:
    """`007` in one file and `7` in another would pass for two samples that each lack a view."""
    present = np.zeros((len(joined.ids), len(joined.samples)), dtype=bool)
    for i, samples in enumerate(joined.samples.values()):
        present[samples, i] = True
    seen: dict[str, int] = {}
    for sample in np.flatnonzero(~present.all(axis=1)).tolist():
        twin = seen.setdefault(canonical(joined.ids[sample]), sample)
        if not (present[twin] & present[sample]).any():
            raise joined.error(sample, f"is spelled {joined.ids[twin]!r} in another file")


def _check_positions(tables: list[Table]) -> None:
    """Positions can be trusted if the tables are equally long and no shared column says otherwise."""
    for first, second in combinations(tables, 2):
        lengths = [table.positions[-1] + 1 for table in (first, second)]
        if lengths[0] != lengths[1]:
            raise DatasetError(
                f"{first.name} has {lengths[0]} rows and {second.name} has {lengths[1]} (blank ones count), "
                "and no id column matches them up; add one, or name it with --id"
            )
        shared = {canonical(name): name for name in second.columns}
        for column in first.columns:
            if canonical(column) in shared and _is_key(first, column, second, shared[canonical(column)]):
                raise DatasetError(
                    f"{first.name} and {second.name} both have column {column!r}, which seems to identify "
                    "the rows; name it with --id"
                )


def _is_key(first: Table, column: str, second: Table, namesake: str) -> bool:
    """Whether a shared column gives each row its own value, mostly the same ones in both tables."""
    if not 1 < len(first) == len(first.columns[column].unique()):
        return False
    is_index = first.is_saved_index(column)
    if is_index and _counts_rows(first, column) and _counts_rows(second, namesake):
        return False
    ours, theirs = first.text(column), second.text(namesake)
    if np.array_equal(ours, theirs):  # the positions are right, but a key must not become a feature
        pairs = ((first, column), (second, namesake))
        return not is_index and any(
            name not in table.role_columns.values() and not table.is_listed(name, table.roles.ignore)
            for table, name in pairs
        )
    return 2 * len(set(ours) & set(theirs)) > len(first)
