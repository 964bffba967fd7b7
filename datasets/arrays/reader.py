"""From a file's variables to a dataset, or to rows to predict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.given_split import marked_test_rows, marks_split, separate_parts
from viewbench.datasets.arrays.npy import read_npy_folder, read_npz
from viewbench.datasets.arrays.targets import LABELS, class_names, find_labels
from viewbench.datasets.arrays.variables import Variable, describe, matching, select
from viewbench.datasets.arrays.views import read_views
from viewbench.datasets.dataset import Dataset, DatasetError, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.names import listing
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema

Columns = dict[str, NDArray[Any]]  # role -> one value per row
Part = tuple[dict[str, Matrix], Columns]


def read_arrays(path: Path, roles: Roles) -> Dataset:
    """The dataset in a .mat or .npz file, or in a folder of .npy."""
    roles = roles.with_settings_of(path)
    with _naming(path):
        variables = _variables(path, roles)
        parts = [_labelled_part(part, roles) for part in separate_parts(variables)]
        rows_before_last = sum(len(columns["label"]) for _, columns in parts[:-1])
        views, columns = map(_join, zip(*parts, strict=True))
        name = path.resolve().name if path.is_dir() else path.stem
        dataset = Dataset.from_arrays(
            views, columns["label"], name=name, groups=columns.get("group"), times=columns.get("time")
        )
        given_test = (
            np.arange(len(dataset)) >= rows_before_last
            if rows_before_last
            else marked_test_rows(variables, len(dataset), first_row=int(path.suffix.lower() == ".mat"))
        )
        return replace(
            dataset,
            classes=class_names(variables, dataset.classes),
            ids=columns.get("id"),
            given_test=given_test,
            roles=roles.to_dict(),
        )


def read_unlabelled_arrays(path: Path, schema: Schema) -> tuple[dict[str, Matrix], NDArray[np.str_] | None]:
    """The model's views in such a file, and the rows' IDs if it has any. All else is ignored."""
    roles = Roles(id=schema.roles.id, missing=schema.roles.missing).with_settings_of(path)
    with _naming(path):
        parts = [_unlabelled_part(part, roles, schema) for part in separate_parts(_variables(path, roles))]
        views, columns = map(_join, zip(*parts, strict=True))
        return schema.align(views), columns.get("id")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except DatasetError as error:
        raise DatasetError(f"{path.name or path}: {error}") from error


def _variables(path: Path, roles: Roles) -> list[Variable]:
    if path.is_dir():
        variables = read_npy_folder(path)
    elif path.suffix.lower() == ".npz":
        variables = read_npz(path)
    else:
        from viewbench.datasets.arrays.matlab import read_matlab  # only now are SciPy and h5py needed

        variables = read_matlab(path)
    ignored = {variable for name in roles.ignore for variable in matching(variables, name)}
    return [variable for variable in variables if variable not in ignored]


def _labelled_part(variables: list[Variable], roles: Roles) -> Part:
    taken = [one for name in (roles.id, roles.group, roles.time) if name for one in select(variables, name)]
    free = [one for one in variables if one not in taken and not marks_split(one)]
    labels, holders = find_labels(free, roles.label)
    views, columns = _part([one for one in variables if one not in holders], len(labels), roles)
    return views, columns | {"label": labels}


def _unlabelled_part(variables: list[Variable], roles: Roles, schema: Schema) -> Part:
    names = roles.views or tuple(name for name in schema.widths if matching(variables, name))
    named = [one for name in names for one in matching(variables, name)]
    variables = [one for one in variables if one in named or not one.is_called(LABELS)]
    id_name = roles.id if roles.id and matching(variables, roles.id) else None
    rows = _count_rows(named or variables, schema)
    views, columns = _part(variables, rows, Roles(id=id_name, views=names, missing=roles.missing))
    if known := {name: view for name, view in views.items() if name in schema.widths}:
        return known, columns
    is_numbered = any(all(name[-1].isdecimal() for name in side) for side in (views, schema.widths))
    if len(views) != len(schema.widths) or not (is_numbered or roles.views):
        raise DatasetError(f"its views are {listing(views)}, but the model's are {listing(schema.widths)}")
    return dict(zip(schema.widths, views.values(), strict=True)), columns


def _count_rows(variables: list[Variable], schema: Schema) -> int:
    """With no labels to count: the commonest length of an axis that leaves one of the model's widths."""
    arrays = [one for one in variables if one.is_numeric and one.size]
    lengths = [
        length for one in arrays for length in one.shape if one.size // length in schema.widths.values()
    ]
    if not lengths:
        raise DatasetError(f"the model takes the widths {schema.widths}, but it holds {describe(variables)}")
    return max(lengths, key=lambda length: sum(length in one.shape for one in arrays))


def _part(variables: list[Variable], rows: int, roles: Roles) -> Part:
    """The views, and the ID, group and time vectors that the roles name or that are simply called so."""
    columns: Columns = {}
    for role, name in {"id": roles.id, "group": roles.group, "time": roles.time}.items():
        called = [one for one in variables if one.is_called(f"{role}s?") and one.name not in roles.views]
        found = select(variables, name) if name else [one for one in called if one.size == rows]
        if len(found) > 1 or any(one.size != rows for one in found):
            raise DatasetError(f"the {role} must be one vector of {rows} values, not {describe(found)}")
        if found:
            values = found[0].dense().ravel()
            columns[role] = _as_ids(values) if role == "id" else values
            variables = [one for one in variables if one not in found]
    return read_views([one for one in variables if not marks_split(one)], rows, roles), columns


def _as_ids(values: NDArray[Any]) -> NDArray[np.str_]:
    """MATLAB stores the ID 7 as 7.0, and pads text with spaces."""
    is_whole = values.dtype.kind == "f" and (values % 1 == 0).all()
    return np.strings.strip((values.astype(np.int64) if is_whole else values).astype(str))


def _join(parts: tuple[dict[str, NDArray[Any]], ...]) -> dict[str, NDArray[Any]]:
    """The parts' arrays end to end. Each is let go once it is copied."""
    if len(parts) == 1:
        return parts[0]
    shapes = [{name: array.shape[1:] for name, array in part.items()} for part in parts]
    if others := [shape for shape in shapes if shape != shapes[0]]:
        raise DatasetError(f"its training and test parts differ in names or widths: {shapes[0]}, {others[0]}")
    check_size(sum(array.size for part in parts for array in part.values()), "the views")
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in shapes[0]}
