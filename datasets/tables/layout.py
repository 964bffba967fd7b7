"""Which files and columns make each view: a folder with one file per view, or one wide table."""

import re
from dataclasses import replace
from pathlib import Path

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.names import canonical, listing, match_names, natural_order
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.features import View
from viewbench.datasets.tables.numerals import NumberReader
from viewbench.datasets.tables.table import ROLES, Table, tidy, whole

SUFFIXES = (".csv", ".tsv")
UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".gz")
LABEL_FILES = ("labels", "label")
SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|[Ii]ndex|level_0")


def table_files(folder: Path) -> dict[str, Path]:
    """The folder's tables by the name of their view, in natural order. Hidden and lock files are left out."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    except OSError as error:
        raise DatasetError(f"{folder.name} cannot be read: {error}") from error
    files: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: natural_order(path.stem)):
        if path.suffix.lower() in SUFFIXES and files.setdefault(tidy(path.stem), path) != path:
            raise DatasetError(
                f"{files[tidy(path.stem)].name} and {path.name} name the same view; remove one"
            )
    if not files:
        raise DatasetError(f"{folder.name} holds no CSV or TSV file")
    return files


def refuse_unread_files(folder: Path) -> None:
    """A view in another format would go missing unnoticed, unless it has also been saved as text."""
    read = {name.partition(".")[0] for name in table_files(folder)}
    for path in sorted(folder.glob("[!.~]*")):
        if path.suffix.lower() in UNREAD_SUFFIXES and tidy(path.name).partition(".")[0] not in read:
            raise DatasetError(f"{path.name} is not CSV or TSV: save it so, move it, or use --views")


def choose_views(names: list[str], roles: Roles) -> list[str]:
    """The views that the user asked for, in that order, or else all."""
    found = match_names(roles.views, names)
    if unknown := [name for name in roles.views if name not in found]:
        raise DatasetError(f"there is no view {listing(unknown)}; the views are {listing(names)}")
    return list(dict.fromkeys(found[name] for name in roles.views)) or names


def file_view(name: str, table: Table) -> View:
    """A file's or frame's data columns as one view."""
    return View(name, NumberReader(table), {column: column for column in data_columns(table)})


def wide_views(table: Table) -> list[View]:
    """The views of a table with `view.feature` columns, in natural order."""
    numbers = NumberReader(table)
    views: dict[str, View] = {}
    for column in data_columns(table):
        name, _, feature = (part.strip() for part in column.partition("."))
        if name and feature:
            views.setdefault(canonical(name), View(name, numbers, {})).columns[feature] = column
        elif not table.roles.views:
            raise DatasetError(
                f"{table.name}: column {column!r} belongs to no view; rename it like view.{column}, "
                "give it a role with --id, --label, --group or --time, or list it under ignore"
            )
    return sorted(views.values(), key=lambda view: natural_order(view.name))


def data_columns(table: Table) -> list[str]:
    """The columns that have no role, are not ignored and are no saved index."""
    skipped = {canonical(name) for name in (*ROLES, *table.role_columns.values(), *table.roles.ignore)}
    columns = [
        name for name in table.columns if canonical(name) not in skipped and not _is_index(table, name)
    ]
    if nameless := [name for name in columns if name.startswith("Unnamed: ")]:
        table.refuse(nameless[0], table.text(nameless[0]) != "", "is in a column that has no name")
    return columns


def features_only(view: View) -> View:
    """The view without ignored columns and without a wide table's copies of roles, such as `audio.time`."""
    table, columns = view.table, {}
    reserved = {
        canonical(name): role for role in ROLES for name in (role, getattr(table.roles, role) or role)
    }
    for feature, column in view.columns.items():
        role = reserved.get(canonical(feature))
        if view.is_listed(feature, table.roles.ignore) or (role and _is_copy(table, column, role)):
            continue
        if role and (role != "label" or canonical(feature) == role):  # `acc.y` is innocent beside a label `y`
            raise DatasetError(
                f"{table.name}: column {column!r} cannot be a feature; name it with --{role}, "
                "rename it, or list it under ignore"
            )
        columns[feature] = column
    return replace(view, columns=columns)


def _is_copy(table: Table, column: str, role: str) -> bool:
    if role not in table.role_columns:
        return False
    pairs = set(zip(table.text(column), table.text(table.role_columns[role]), strict=True))
    return all(copy in table.blank_words or whole(copy) == whole(original) for copy, original in pairs)


def refuse_unknown_names(tables: list[Table], views: list[View]) -> None:
    """A mistyped name in the settings would otherwise have no effect."""
    roles = tables[0].roles
    columns = [column for table in tables for column in table.columns]
    for role in ROLES:
        if getattr(roles, role) and not any(role in table.role_columns for table in tables):
            raise DatasetError(
                f"there is no {role} column {getattr(roles, role)!r}; the columns are "
                f"{listing(dict.fromkeys(columns))}"
            )
    if (listed := roles.ignore + roles.categorical) and not roles.views:
        features = [feature for view in views for feature in view.columns]
        qualified = [f"{Path(table.name).stem}.{column}" for table in tables for column in table.columns]
        known = {canonical(name) for name in (*columns, *qualified, *features)}
        if unknown := [name for name in listed if canonical(name) not in known]:
            raise DatasetError(f"there is no column {listing(unknown)} to ignore or treat as categorical")


def _is_index(table: Table, column: str) -> bool:
    """pandas saves its index under no name, or as `index` after `reset_index`."""
    if not SAVED_INDEX.fullmatch(column):
        return False
    text = table.text(column)
    return column.startswith("Unnamed") or (all(map(str.isdecimal, text)) and len(set(text)) == len(text))
