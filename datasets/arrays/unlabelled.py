"""From a file's variables to rows to predict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays import model_views
from viewbench.datasets.arrays.absence import is_indicator
from viewbench.datasets.arrays.npy import npy_files
from viewbench.datasets.arrays.parts import (
    Part,
    claimed_by,
    is_label_file,
    join,
    naming,
    read_part,
    read_variables,
    split_parts,
    without_marks,
)
from viewbench.datasets.arrays.targets import LABELS
from viewbench.datasets.arrays.variables import Variable, describe, heeded, matching
from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.folders import data_files, refuse_unread
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema


def read_unlabelled_arrays(path: Path, schema: Schema) -> tuple[dict[str, Matrix], NDArray[np.str_] | None]:
    """The model's views in such a file, and the rows' IDs if it has any. All else is ignored."""
    roles = Roles(id=schema.roles.id, missing=schema.roles.missing).with_settings_of(path)
    with naming(path):
        parts = [
            _unlabelled_part(part, roles, schema) for part in split_parts(read_variables(path, roles), roles)
        ]
        views, columns = map(join, zip(*parts, strict=True))
        if path.is_dir() and len(views) < len(schema.widths) and not roles.views:
            others = [file for file in data_files(path) if not is_label_file(file)]
            refuse_unread(others, npy_files(path), ".npy")
        return schema.align(views), columns.get("id")


def _unlabelled_part(contents: list[Variable], roles: Roles, schema: Schema) -> Part:
    variables = heeded(contents)
    names = roles.views or tuple(name for name in schema.widths if matching(variables, name))
    named = [one for name in names for one in matching(variables, name)]
    id_name = roles.id if roles.id and matching(variables, roles.id) else None
    own = Roles(id=id_name, views=names, missing=roles.missing)
    unwanted = claimed_by(variables, replace(schema.roles, id=None, views=()))
    contents = [
        one
        for one in without_marks(contents, own)
        if one in named + claimed_by(variables, own) or not (one.is_called(LABELS) or one in unwanted)
    ]
    rows = _count_rows(named or heeded(contents), schema)
    order = () if schema.roles.views else tuple(schema.widths)  # else it may not be the file's
    views, columns = read_part(contents, rows, own, order)
    others = [one for one in heeded(contents) if one not in claimed_by(variables, own) + named]
    unread = _widths(others, rows) if names and not roles.views else {}
    known = model_views.by_name(views, unread, schema)
    return known or model_views.by_order(views, schema, is_ordered=bool(names)), columns


def _widths(variables: list[Variable], rows: int) -> dict[str, int]:
    """Of those that could be views."""
    return {
        one.name: one.size // rows
        for one in variables
        if one.is_numeric
        and rows in one.shape
        and not (one.is_called("(id|group|time)s?") or is_indicator(one))
    }


def _count_rows(variables: list[Variable], schema: Schema) -> int:
    """With no labels to count: the commonest length of an axis that leaves one of the model's widths."""
    arrays = [one for one in variables if one.is_numeric and one.size]
    lengths = [
        length for one in arrays for length in one.shape if one.size // length in schema.widths.values()
    ]
    if not lengths:
        raise DatasetError(f"the model takes the widths {schema.widths}, but it holds {describe(variables)}")
    return max(lengths, key=lambda length: sum(length in one.shape for one in arrays))
