"""What a saved model remembers about its data, so that it reads new rows the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import Dataset, DatasetError, Matrix, Sources
from viewbench.datasets.matrices import as_matrix, rows_without_view
from viewbench.datasets.names import canonical, listing, match_names
from viewbench.datasets.roles import Roles


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict, with the views of a schema in its order."""

    ids: NDArray[np.str_]  # (rows,)
    views: dict[str, Matrix]


@dataclass(frozen=True)
class Schema:
    """The views that a model was trained on."""

    widths: dict[str, int]  # in the model's order; a categorical column counts once per category
    sources: dict[str, Sources] = field(default_factory=dict)  # of the views whose columns have names
    roles: Roles = field(default_factory=Roles)

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        numeric: dict[str, Sources] = {
            view: dict.fromkeys(names, ())
            for view, names in dataset.columns.items()
            if len(set(names)) == len(names)  # a repeated name cannot identify a column
        }
        widths = dict(zip(dataset.views, dataset.widths, strict=True))
        return cls(widths, numeric | dataset.sources, Roles.from_dict(dataset.roles))

    def to_json(self) -> dict[str, Any]:
        """Plain data. Whatever has an order is a list, so sorting the keys does no harm."""
        views = [
            {"name": view, "width": width, "columns": list(self.sources.get(view, {}).items())}
            for view, width in self.widths.items()
        ]
        return {"views": views, "roles": self.roles.to_dict()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        try:
            widths = {view["name"]: int(view["width"]) for view in saved["views"]}
            sources = {
                view["name"]: {column: tuple(categories) for column, categories in view["columns"]}
                for view in saved["views"]
                if view["columns"]
            }
            return cls(widths, sources, Roles.from_dict(saved["roles"]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DatasetError(f"the saved schema is damaged: {error!r}") from error

    def align(self, views: Sequence[Any] | Mapping[str, Any]) -> dict[str, Matrix]:
        """Arrays or DataFrames as the model's matrices. A view that is left out, or None, becomes all NaN."""
        named = {view: data for view, data in self._named(views) if data is not None}
        refuse_reordered({f"view {view!r}": data for view, data in named.items()}, self.roles.id)
        given = {view: self._matrix(view, data) for view, data in named.items()}
        lengths = {view: len(matrix) for view, matrix in given.items()}
        if len(set(lengths.values())) > 1:
            raise DatasetError(f"the views differ in their number of rows: {lengths}")
        if not any(lengths.values()):
            raise DatasetError("there are no rows to predict")
        empty = rows_without_view(given.values())
        if empty.any():
            raise DatasetError(f"row {empty.argmax() + 1} has no value in any view")
        return {
            view: given[view] if view in given else np.full((len(empty), width), np.nan, np.float32)
            for view, width in self.widths.items()
        }

    def _named(self, views: Sequence[Any] | Mapping[str, Any]) -> list[tuple[str, Any]]:
        expected = f"the model has {len(self.widths)} views: {listing(self.widths)}"
        if isinstance(views, Mapping):
            given = {str(name): data for name, data in views.items()}
            matches = match_names(self.widths, given)
            if unknown := [name for name in given if name not in matches.values()]:
                raise DatasetError(f"unknown view {listing(unknown)}; {expected}")
            return [(view, given[matches[view]]) for view in self.widths if view in matches]
        if not isinstance(views, list | tuple):
            raise DatasetError(f"give a list or dict with one array per view; {expected}")
        if len(views) != len(self.widths):
            raise DatasetError(f"{len(views)} views given, but {expected}; give None for an absent one")
        return list(zip(self.widths, views, strict=True))

    def _matrix(self, view: str, data: Any) -> Matrix:
        if hasattr(data, "columns") and view in self.sources:
            from viewbench.datasets.tables.frames import encode_frame  # only now is pandas needed

            return encode_frame(view, data, self)
        matrix = as_matrix(data, view)
        if matrix.shape[1:] != (self.widths[view],):
            raise DatasetError(
                f"view {view!r} has shape {matrix.shape}, but the model takes (rows, {self.widths[view]})"
            )
        return matrix


def refuse_reordered(parts: dict[str, Any], id_name: str | None = None) -> None:
    """Rows are matched by position, which is wrong for DataFrames that list the same rows in other orders."""
    frames = {name: data for name, data in parts.items() if hasattr(data, "iloc")}
    ids = {name: _ids(frame, id_name) for name, frame in frames.items()}
    for first, second in combinations(frames, 2):
        by_id = ids[first] and ids[second]
        keys = (ids[name] if by_id else [*ids[name], frames[name].index] for name in (first, second))
        if any(
            not np.array_equal(ours, theirs) and set(ours) == set(theirs) for ours, theirs in product(*keys)
        ):
            raise DatasetError(f"{first} and {second} have the same index or IDs in different orders")


def _ids(frame: Any, id_name: str | None) -> list[Any]:
    """The frame's ID column, in a list that is empty if it has none."""
    for wanted in (canonical(id_name or "id"), "id"):
        for place, name in enumerate(getattr(frame, "columns", ())):
            if canonical(str(name)) == wanted:
                return [frame.iloc[:, place].array]
    return []
