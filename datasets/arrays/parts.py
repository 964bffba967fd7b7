"""A file's training and test parts, each read as views and columns, with or without labels."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.given_split import marks_split, separate_parts
from viewbench.datasets.arrays.npy import read_npy_folder, read_npz
from viewbench.datasets.arrays.targets import LABELS
from viewbench.datasets.arrays.variables import Variable, describe, heeded, ignoring, matching, select
from viewbench.datasets.arrays.views import read_views
from viewbench.datasets.cells import as_ids, blanked
from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.roles import Roles

Columns = dict[str, NDArray[Any]]  # role -> one value per row
Part = tuple[dict[str, Matrix], Columns]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except DatasetError as error:
        raise DatasetError(f"{path.name or path}: {error}") from error


def read_variables(path: Path, roles: Roles) -> list[Variable]:
    if path.is_dir():
        variables = read_npy_folder(path)
    elif path.suffix.lower() == ".npz":
        variables = read_npz(path)
    else:
        from viewbench.datasets.arrays.matlab import read_matlab  # only now are SciPy and h5py needed

        variables = read_matlab(path)
    return ignoring(variables, roles.ignore)


def split_parts(variables: list[Variable], roles: Roles) -> list[list[Variable]]:
    """The parts of a given split. To ignore x1 is to ignore x1_train and x1_test."""
    return [ignoring(part, roles.ignore) for part in separate_parts(variables)]


def is_label_file(path: Path) -> bool:
    return re.fullmatch(LABELS, path.stem.lower()) is not None


def claimed_by(variables: list[Variable], roles: Roles) -> list[Variable]:
    """The variables that the user gave a use, which are no marks of a split whatever their names."""
    names = filter(None, (roles.id, roles.label, roles.group, roles.time))
    by_role = [one for name in names for one in matching(variables, name)]
    return by_role + [one for one in variables if one.name in roles.views]


def without_marks(variables: list[Variable], roles: Roles) -> list[Variable]:
    claimed = claimed_by(variables, roles)
    return [one for one in variables if one in claimed or not marks_split(one)]


def read_part(contents: list[Variable], rows: int, roles: Roles, order: Sequence[str] = ()) -> Part:
    """The views, and the ID, group and time vectors that the roles name or that are simply called so."""
    columns: Columns = {}
    for role, name in {"id": roles.id, "group": roles.group, "time": roles.time}.items():
        variables = heeded(contents)
        called = [one for one in variables if one.is_called(f"{role}s?") and one.name not in roles.views]
        found = select(variables, name) if name else [one for one in called if one.size == rows]
        if len(found) > 1 or any(one.size != rows for one in found):
            raise DatasetError(f"the {role} must be one vector of {rows} values, not {describe(found)}")
        if found:
            values = found[0].dense().ravel()
            columns[role] = as_ids(values) if role == "id" else blanked(values, roles.missing)
            contents = [one for one in contents if one not in found]
    return read_views(contents, rows, roles, order), columns


def join(parts: tuple[dict[str, NDArray[Any]], ...]) -> dict[str, NDArray[Any]]:
    """The parts' arrays end to end. Each is let go once it is copied."""
    if len(parts) == 1:
        return parts[0]
    shapes = [{name: array.shape[1:] for name, array in part.items()} for part in parts]
    if others := [shape for shape in shapes if shape != shapes[0]]:
        raise DatasetError(f"its training and test parts differ in names or widths: {shapes[0]}, {others[0]}")
    check_size(sum(array.size for part in parts for array in part.values()), "the views")
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in shapes[0]}
