"""From a file's variables to a dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.given_split import marked_test_rows, marks_split, separate_parts
from viewbench.datasets.arrays.npy import read_npy_folder, read_npz
from viewbench.datasets.arrays.targets import find_labels
from viewbench.datasets.arrays.variables import Variable, listing, select
from viewbench.datasets.arrays.views import read_views
from viewbench.datasets.dataset import Dataset, DatasetError, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.roles import Roles

Columns = dict[str, NDArray[Any]]  # role -> one value per row

CLASS_NAMES = "(class|label|target|category)(e?s)?(names?|meanings?|list)?|categories"
VIEW_NAMES = "(view|fea|feature|modality)s?(names?|meanings?|list)?|modalities"


def read_arrays(path: Path, roles: Roles) -> Dataset:
    """The dataset in a .mat or .npz file, or in a folder of .npy."""
    with _naming(path):
        variables = _variables(path, roles)
        parts = [_read_part(part, roles) for part in separate_parts(variables)]
        sizes = [len(columns["label"]) for _, columns in parts]
        views, columns = _join([views for views, _ in parts]), _join([columns for _, columns in parts])
        dataset = Dataset.from_arrays(
            views,
            columns["label"],
            name=path.resolve().name if path.is_dir() else path.stem,
            groups=columns.get("group"),
            times=columns.get("time"),
        )
        if len(parts) > 1:
            given_test = np.arange(len(dataset)) >= sum(sizes[:-1])
        else:
            given_test = marked_test_rows(
                variables, len(dataset), first_row=int(path.suffix.lower() == ".mat")
            )
        if given_test is not None and len(np.unique(given_test)) < 2:
            raise DatasetError("its split has no training rows or no test rows")
        view_names = None if roles.views else _names(variables, VIEW_NAMES, len(views))
        return replace(
            dataset,
            views=dict(zip(view_names or views, dataset.views.values(), strict=True)),
            classes=_class_names(variables, dataset.classes),
            ids=columns["id"].astype(str) if "id" in columns else None,
            given_test=given_test,
        )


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
        from viewbench.datasets.arrays.matlab import read_matlab

        variables = read_matlab(path)
    ignored = {variable for name in roles.ignore for variable in select(variables, name)}
    return [variable for variable in variables if variable not in ignored]


def _read_part(variables: list[Variable], roles: Roles) -> tuple[dict[str, Matrix], Columns]:
    played = _role_variables(variables, roles)
    free = [
        variable for variable in variables if variable not in played.values() and not marks_split(variable)
    ]
    labels, holders = find_labels(free, roles.label)
    views = read_views([variable for variable in free if variable not in holders], len(labels), roles.views)
    for variable in played.values():
        if variable.size != len(labels):
            raise DatasetError(f"{variable} must have one value for each of the {len(labels)} labels")
    return views, {"label": labels} | {role: variable.dense().ravel() for role, variable in played.items()}


def _role_variables(variables: list[Variable], roles: Roles) -> dict[str, Variable]:
    """The vectors that the user names as ID, group and time, or that are simply called so."""
    claimed = {
        variable for name in (roles.label, *roles.views) if name for variable in select(variables, name)
    }
    lengths = {length for variable in variables if variable.is_matrix for length in variable.shape}
    played = {}
    for role, name in {"id": roles.id, "group": roles.group, "time": roles.time}.items():
        if name:
            found = select(variables, name)
        else:
            called = [one for one in variables if one.is_called(f"{role}s?") and one not in claimed]
            found = [one for one in called if one.is_vector and one.size in lengths]
        if len(found) > 1:
            raise DatasetError(f"the {role} could be any of {listing(found)}; name one with --{role}")
        if found:
            played[role] = found[0]
    return played


def _join(parts: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    """The parts' arrays end to end. Each is let go once it is copied."""
    if len(parts) == 1:
        return parts[0]
    shapes = [{name: array.shape[1:] for name, array in part.items()} for part in parts]
    if other := next((shape for shape in shapes if shape != shapes[0]), None):
        raise DatasetError(f"its training and test parts differ in names or widths: {shapes[0]} and {other}")
    check_size(sum(array.size for part in parts for array in part.values()), "the views")
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in shapes[0]}


def _names(variables: list[Variable], pattern: str, count: int) -> tuple[str, ...] | None:
    """The `count` distinct names in a text variable whose own name fits `pattern`."""
    for variable in variables:
        if variable.kind in "SU" and variable.size == count and variable.is_called(pattern):
            names = tuple(np.strings.strip(variable.dense().ravel().astype(str)).tolist())
            if len(set(names) - {""}) == count:
                return names
    return None


def _class_names(variables: list[Variable], classes: tuple[str, ...]) -> tuple[str, ...]:
    """A list of names applies to classes that are numbered from 0 or from 1."""
    is_numbered = any(classes == tuple(map(str, range(first, first + len(classes)))) for first in (0, 1))
    return (is_numbered and _names(variables, CLASS_NAMES, len(classes))) or classes
