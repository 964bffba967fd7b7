"""One matrix or DataFrame, cut into views."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.names import canonical, listing, match_names, natural_order
from viewbench.datasets.schema import Schema
from viewbench.datasets.tables.table import ROLES

Group = Iterable[str] | Iterable[int] | slice
Groups = Mapping[str, Group] | Sequence[Group]


@dataclass(frozen=True)
class ColumnGroups:
    """Which columns of a table make each view."""

    width: int
    names: list[str]  # empty if the columns have none
    groups: dict[str, list[Any]]  # by view: its columns' names or, if they have none, their positions

    @classmethod
    def of(cls, table: Any, groups: Groups | None) -> Self:
        """By default, names such as `view.feature` say it, and without them there is one view."""
        width, names = table.shape[1], column_names(table)
        if groups is None:
            groups = _by_prefix(names) or [slice(None)]
        return cls(
            width, names, {v: _columns(v, each, width, names) for v, each in named_views(groups).items()}
        )

    @classmethod
    def of_wide_table(cls, table: Any, schema: Schema) -> Self | None:
        """For a model that was given its views apart: the `view.feature` columns, if the table has any."""
        groups = {view: [f"{view}.{each}" for each in schema.sources.get(view, ())] for view in schema.widths}
        names = [name for group in groups.values() for name in group]
        if not all(groups.values()) or not match_names(names, column_names(table)):
            return None
        return cls(len(names), names, groups)

    def cut(self, table: Any) -> dict[str, Any]:
        """By name if both sides have names, and else by position."""
        if self.names and column_names(table):
            return self._cut_by_name(table.set_axis(column_names(table), axis=1))
        if table.shape[1] != self.width:
            raise DatasetError(
                f"X has {table.shape[1]} features, but FusionClassifier is expecting {self.width} features "
                "as input"
            )
        cells = table.iloc if hasattr(table, "iloc") else table
        places = {column: at for at, column in enumerate(self.names or range(self.width))}
        return {view: cells[:, [places[each] for each in group]] for view, group in self.groups.items()}

    def _cut_by_name(self, frame: Any) -> dict[str, Any]:
        """A view with none of its columns is absent. The schema judges one that has only some."""
        found = match_names(self.names, frame.columns)
        known = set(found.values())
        unknown = [name for name in frame.columns if name not in known and canonical(name) not in ROLES]
        views = {}
        for view, group in self.groups.items():
            if features := {found[name]: name.removeprefix(f"{view}.") for name in group if name in found}:
                views[view] = frame[list(features)].rename(columns=features)
            elif unknown:  # which may be that view under other names
                raise DatasetError(
                    f"view {view!r} lacks {listing(group)}, and the model does not know {listing(unknown)}; "
                    "rename those columns, or drop them to predict without the view"
                )
        return views


def holds_views(data: Any) -> bool:
    """Whether this is a dict or list of views, and not one table, which may be a list of rows."""
    if isinstance(data, list | tuple):
        return any(item is None or np.ndim(item) > 1 for item in data)
    return isinstance(data, Mapping) and not hasattr(data, "shape")  # SciPy has a matrix that is a dict


def named_views(views: Mapping[str, Any] | Sequence[Any]) -> dict[str, Any]:
    """A list's views are called view1, view2 and so on."""
    if isinstance(views, Mapping):
        return {str(name): view for name, view in views.items()}
    return {f"view{number}": view for number, view in enumerate(views, 1)}


def column_names(table: Any) -> list[str]:
    """Empty for an array, and for a DataFrame whose columns are only numbered."""
    columns = list(getattr(table, "columns", ()))
    return [str(name) for name in columns] if any(isinstance(name, str) for name in columns) else []


def _by_prefix(names: list[str]) -> dict[str, list[str]]:
    """The views of `view.feature` names, ordered as in a file. A lone `pm2.5` among plain names is none."""
    views: dict[str, list[str]] = {}
    plain = []
    for name in names:
        view, _, feature = name.partition(".")
        if view and feature:
            views.setdefault(view, []).append(name)
        elif canonical(name) not in ROLES:
            plain.append(name)
    if plain and len(views) > 1:
        raise DatasetError(
            f"column {plain[0]!r} belongs to none of the views {listing(views)}; "
            "rename it like view.feature, drop it, or group the columns with `views`"
        )
    return {} if plain else {view: views[view] for view in sorted(views, key=natural_order)}


def _columns(view: str, group: Group, width: int, names: list[str]) -> list[Any]:
    """The group in the form of `ColumnGroups.groups`."""
    keys: Sequence[Any] = names or range(width)
    places = {at: keys[at] for at in range(-width, width)} | {key: key for key in keys}
    columns = range(width)[group] if isinstance(group, slice) else group
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        raise DatasetError(f"view {view!r} needs a list of columns or a slice, not {group!r}")
    given = list(columns)
    if unknown := [each for each in given if each not in places or isinstance(each, bool | np.bool_)]:
        known = listing(names) if names else f"0 to {width - 1}"
        raise DatasetError(f"view {view!r} asks for column {unknown[0]!r}, but the columns are {known}")
    if not given:
        raise DatasetError(f"view {view!r} has no columns")
    return [places[each] for each in given]
