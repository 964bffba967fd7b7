"""Tables of new rows, read with the columns and types that a model was trained on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.matrices import rows_without_view
from viewbench.datasets.names import canonical, listing, match_names
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import NewRows, Schema
from viewbench.datasets.tables import layout, mogonet
from viewbench.datasets.tables.features import View
from viewbench.datasets.tables.join import join
from viewbench.datasets.tables.numerals import NumberReader
from viewbench.datasets.tables.parsing import read_table
from viewbench.datasets.tables.table import Table


def read_unlabelled_tables(path: Path, schema: Schema) -> NewRows:
    """A folder or wide table, in the order of its rows. Labels and unknown columns are ignored."""
    roles = _roles(path, schema)
    if not path.is_dir():
        views = _wide_views(read_table(path, roles, is_wide=True), schema)
    elif mogonet.is_mogonet(files := layout.table_files(path)):
        return _read_mogonet(files, roles, schema)
    else:
        views = _folder_views(files, roles, schema)
    if not views:
        raise DatasetError(
            f"{path.name} has none of the model's views, {listing(schema.widths)}: "
            "give a folder with one file per view, or a table with columns named view.feature"
        )
    joined = join(list(dict.fromkeys(view.table for view in views)))
    matrices = {view.name: joined.spread(view.table, _encode(view, schema)) for view in views}
    if (empty := rows_without_view(matrices.values())).any():
        raise joined.error(int(empty.argmax()), "has no value in any view")
    return NewRows(joined.ids.astype(str), schema.align(matrices))


def _roles(path: Path, schema: Schema) -> Roles:
    """The model's roles, under the new data's own settings. Spelling is never inherited: files differ."""
    inherited = replace(schema.roles, decimal=None, encoding=None)
    return Roles.from_dict(inherited.to_dict() | Roles().with_settings_of(path).to_dict())


def _read_mogonet(files: dict[str, Path], roles: Roles, schema: Schema) -> NewRows:
    """The catalogue renames the views 1, 2, 3, so a model may know them by their order only."""
    given = mogonet.read_mogonet_views(files, roles)
    known = {name: matrix for name, matrix in given.items() if name in schema.widths}
    views = schema.align(known or list(given.values()))
    return NewRows(np.arange(1, len(next(iter(views.values()))) + 1).astype(str), views)


def _encode(view: View, schema: Schema) -> Matrix:
    """A model that was trained on bare arrays takes the columns in their order."""
    return view.encode(schema.sources.get(view.name) or dict.fromkeys(view.columns, ()))


def _folder_views(files: dict[str, Path], roles: Roles, schema: Schema) -> list[View]:
    found = match_names(schema.widths, files)
    if absent := [name for name in schema.widths if name not in found]:
        layout.refuse_unread_files(next(iter(files.values())).parent)
        for stem, path in files.items():
            if stem not in found.values() and canonical(stem) not in layout.LABEL_FILES:
                _refuse_misnamed(path.name, list(read_table(path, roles).columns), absent, schema)
    tables = {name: read_table(files[found[name]], roles) for name in schema.widths if name in found}
    return [_view(name, table, "", schema) for name, table in tables.items()]


def _wide_views(table: Table, schema: Schema) -> list[View]:
    views = [_view(name, table, f"{name}.", schema) for name in schema.widths]
    used = {column for view in views for column in view.columns.values()}
    absent = [view.name for view in views if not view.columns]
    _refuse_misnamed(table.name, [column for column in table.columns if column not in used], absent, schema)
    numbers = NumberReader(table)
    return [replace(view, numbers=numbers) for view in views if view.columns]


def _view(name: str, table: Table, prefix: str, schema: Schema) -> View:
    """The columns that begin with the prefix, in any letter case."""
    candidates = table.columns if name in schema.sources else layout.data_columns(table)
    columns = {
        column[len(prefix) :].strip(): column
        for column in candidates
        if column[: len(prefix)].casefold() == prefix.casefold()
    }
    return View(name, NumberReader(table), columns)


def _refuse_misnamed(file: str, spare: list[str], absent: list[str], schema: Schema) -> None:
    """A view under another name would pass for an absent one."""
    endings = {canonical(column[i:]) for column in spare if absent for i in _word_starts(column)}
    for view in absent:
        if view in schema.sources and all(canonical(feature) in endings for feature in schema.sources[view]):
            raise DatasetError(
                f"{file} has the columns of view {view!r} under another name; rename or remove them"
            )


def _word_starts(name: str) -> list[int]:
    return [0, *(i + 1 for i, character in enumerate(name) if not character.isalnum())]
