"""Which files and columns make each view: a folder with one file per view, or one wide table."""

from dataclasses import replace
from pathlib import Path

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.folders import TABLE_SUFFIXES, data_files, refuse_unread
from viewbench.datasets.names import canonical, listing, match_names, natural_order
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.features import View
from viewbench.datasets.tables.numerals import NumberReader
from viewbench.datasets.tables.table import ROLES, Table, tidy, whole

LABEL_FILES = ("labels", "label")


def table_files(folder: Path) -> dict[str, Path]:
    """The folder's tables by the name of their view, in natural order. Hidden and lock files are left out."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    except OSError as error:
        raise DatasetError(f"{folder.name} cannot be read: {error}") from error
    files: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: natural_order(path.stem)):
        if path.suffix.lower() in TABLE_SUFFIXES and files.setdefault(tidy(path.stem), path) != path:
            raise DatasetError(
                f"{files[tidy(path.stem)].name} and {path.name} name the same view; remove one"
            )
    if not files:
        raise DatasetError(f"{folder.name} holds no CSV or TSV file")
    return files


def refuse_unread_files(folder: Path) -> None:
    refuse_unread(data_files(folder), table_files(folder).values(), "CSV or TSV")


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
    with_role = {canonical(name) for name in (*ROLES, *table.role_columns.values())}
    columns = [
        name
        for name in table.columns
        if canonical(name) not in with_role
        and not (table.is_listed(name, table.roles.ignore) or table.is_saved_index(name))
    ]
    if nameless := [name for name in columns if name.startswith("Unnamed: ")]:
        table.refuse(nameless[0], table.text(nameless[0]) != "", "is in a column that has no name")
    return columns


def features_only(view: View) -> View:
    """The view without a wide table's copies of roles, such as `audio.time`."""
    table, columns = view.table, {}
    reserved = {
        canonical(name): role for role in ROLES for name in (role, getattr(table.roles, role) or role)
    }
    for feature, column in view.columns.items():
        role = reserved.get(canonical(feature))
        if role and _is_copy(table, column, role):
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


def refuse_unknown_names(tables: list[Table]) -> None:
    """A mistyped name in the settings would otherwise have no effect."""
    roles = tables[0].roles
    columns = [column for table in tables for column in table.columns]
    for role in ROLES:
        if getattr(roles, role) and not any(role in table.role_columns for table in tables):
            raise DatasetError(
                f"there is no {role} column {getattr(roles, role)!r}; the columns are "
                f"{listing(dict.fromkeys(columns))}"
            )
    if listed := roles.ignore + roles.categorical:
        known = {canonical(name) for t in tables for column in t.columns for name in t.spellings(column)}
        if unknown := [name for name in listed if canonical(name) not in known]:
            raise DatasetError(f"there is no column {listing(unknown)} to ignore or treat as categorical")
