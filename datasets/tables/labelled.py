"""Labelled tables as a Dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from viewbench.datasets.dataset import Dataset, DatasetError, Indices, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.matrices import rows_without_view
from viewbench.datasets.names import canonical, listing, match_names
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables import layout, mogonet
from viewbench.datasets.tables.features import View, feature_names
from viewbench.datasets.tables.join import Join, join
from viewbench.datasets.tables.parsing import read_table
from viewbench.datasets.tables.table import Table, whole
from viewbench.datasets.tables.targets import gather


def read_tables(path: Path, roles: Roles) -> Dataset:
    """A folder with one table per view, a MOGONET folder, or one wide table."""
    roles = roles.with_settings_of(path)
    if not path.is_dir():
        table = read_table(path, roles, is_wide=True)
        views = {view.name: view for view in layout.wide_views(table)}
        chosen = layout.choose_views(list(views), roles)
        layout.refuse_unknown_names([table])
        return _assemble(path.stem, [table], [views[name] for name in chosen], roles)
    files = layout.table_files(path)
    if not roles.views:
        layout.refuse_unread_files(path)
    if mogonet.is_mogonet(files):
        return mogonet.read_mogonet(path.resolve().name, files, roles)
    return _assemble(path.resolve().name, *_read_folder(files, roles), roles)


def _read_folder(files: dict[str, Path], roles: Roles) -> tuple[list[Table], list[View]]:
    """The tables, labels first, and their views. A labels file gives no features."""
    label_files = [name for name in files if canonical(name) in layout.LABEL_FILES]
    chosen = layout.choose_views([name for name in files if name not in label_files], roles)
    labels = [_with_label(read_table(files[name], roles)) for name in label_files]
    views = [
        layout.file_view(name, _with_label_copy(read_table(files[name], roles), labels)) for name in chosen
    ]
    tables = labels + [view.table for view in views]
    others = [read_table(path, roles) for name, path in files.items() if name not in chosen + label_files]
    layout.refuse_unknown_names(tables + others)
    found = {role for table in tables for role in table.role_columns} | {"id"}
    # A file that is not chosen still has its say on labels, groups and times.
    return tables + [table for table in others if set(table.role_columns) - found], views


def _with_label(table: Table) -> Table:
    """In a labels file, the only column without a role is the label, whatever its name."""
    spare = layout.data_columns(table)
    if "label" in table.role_columns or table.roles.label or len(spare) != 1:
        return table
    return replace(table, roles=replace(table.roles, label=spare[0]))


def _with_label_copy(table: Table, labels: list[Table]) -> Table:
    """A column named like that label is a copy if it holds labels: an accelerometer has a `y` of its own."""
    for source in labels:
        if (name := source.role_columns.get("label")) and (copy := match_names([name], table.columns)):
            known = {*map(whole, source.text(name)), *table.blank_words}
            if all(whole(value) in known for value in table.text(copy[name])):
                return replace(table, roles=source.roles)
    return table


def _assemble(name: str, tables: list[Table], views: list[View], roles: Roles) -> Dataset:
    if not any("label" in table.role_columns for table in tables):
        raise DatasetError(
            f"there is no column named label; name it with --label "
            f"({tables[0].name} has {listing(tables[0].columns)})"
        )
    views = [view for view in map(layout.features_only, views) if view.columns]
    if not views:
        raise DatasetError(f"{name} has no features: give one file per view, or columns named view.feature")

    joined = join(tables)
    labels = gather(joined, "label")
    assert labels is not None
    matrices, sources = {}, {}
    for view in views:
        matrix, sources[view.name] = view.learn()
        matrices[view.name] = joined.spread(view.table, matrix)
        check_size(sum(matrix.size for matrix in matrices.values()), name)
    rows = _usable_rows(joined, matrices, labels, roles)
    table = next(table for table in tables if "label" in table.role_columns)
    column = table.role_columns["label"]
    try:
        dataset = Dataset.from_arrays(
            {view: matrices.pop(view)[rows] for view in sources},
            labels.to_numpy()[rows],
            name=name,
            categorical=table.is_listed(column, roles.categorical),
        )
    except DatasetError as error:  # the views are sound by now
        raise DatasetError(f"{table.name}, column {column!r}: {error}") from error
    return replace(
        dataset,
        columns={view: feature_names(columns) for view, columns in sources.items()},
        ids=joined.ids[rows].astype(str) if joined.by_id else None,
        groups=_ranks(joined, rows, "group"),
        times=_ranks(joined, rows, "time"),
        sources=sources,
        roles=roles.to_dict(),
    )


def _usable_rows(joined: Join, matrices: dict[str, Matrix], labels: pd.Series, roles: Roles) -> Indices:
    """The samples with a label and a view, in the order of their IDs, so that no file's order matters."""
    lacking = {"label": labels.isna().to_numpy(), "value in any view": rows_without_view(matrices.values())}
    usable = np.flatnonzero(~np.logical_or(*lacking.values()))
    for what, lacks in lacking.items():
        if lacks.any() and (roles.incomplete != "skip" or not len(usable)):
            raise joined.error(
                int(lacks.argmax()),
                f'has no {what} ({lacks.sum()} of {len(lacks)} rows); incomplete = "skip" leaves them out',
            )
    if not joined.by_id:
        return usable
    ids = joined.ids[usable].astype(str)
    return usable[np.lexsort((ids, np.strings.str_len(ids)))]  # shorter first, so 9 comes before 10


def _ranks(joined: Join, rows: Indices, role: str) -> Indices | None:
    """Each row's place among the sorted groups or times, if the tables have any."""
    if (gathered := gather(joined, role)) is None:
        return None
    values = gathered.iloc[rows]
    if values.hasnans:
        raise joined.error(int(values.isna().idxmax()), f"has no {role}")
    if role == "group" and values.str.isdecimal().all():
        values = values.str.rjust(values.str.len().max())  # numeric order, as in an array file
    return pd.factorize(values, sort=True)[0].astype(np.int64)
