"""From a file's variables to a dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewbench.datasets.arrays.given_split import marked_test_rows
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
from viewbench.datasets.arrays.targets import LABELS, class_names, find_labels
from viewbench.datasets.arrays.variables import Variable, heeded, matching, select
from viewbench.datasets.dataset import Dataset
from viewbench.datasets.folders import data_files, refuse_unread
from viewbench.datasets.roles import Roles


def read_arrays(path: Path, roles: Roles) -> Dataset:
    """The dataset in a .mat or .npz file, or in a folder of .npy."""
    roles = roles.with_settings_of(path)
    with naming(path):
        variables = read_variables(path, roles)
        separate = split_parts(variables, roles)
        for ignored in roles.ignore:
            if not matching(separate[0], ignored):
                select(variables, ignored)  # which refuses a mistyped name
        variables = heeded(variables)
        if path.is_dir():
            _refuse_other_formats(path, variables, roles)
        parts = [_labelled_part(part, roles) for part in separate]
        rows_before_last = sum(len(columns["label"]) for _, columns in parts[:-1])
        views, columns = map(join, zip(*parts, strict=True))
        name = path.resolve().name if path.is_dir() else path.stem
        dataset = Dataset.from_arrays(
            views,
            columns["label"],
            name=name,
            groups=columns.get("group"),
            times=columns.get("time"),
            categorical=bool(roles.categorical),  # nothing but the labels can be
        )
        claimed = claimed_by(variables, roles)
        marks = [one for one in variables if one not in claimed]
        first_row = int(path.suffix.lower() == ".mat")
        given_test = (
            np.arange(len(dataset)) >= rows_before_last
            if rows_before_last
            else marked_test_rows(marks, len(dataset), first_row, columns.get("id"))
        )
        return replace(
            dataset,
            classes=class_names(variables, dataset.classes),
            ids=columns.get("id"),
            given_test=given_test,
            roles=roles.to_dict(),
        )


def _refuse_other_formats(folder: Path, variables: list[Variable], roles: Roles) -> None:
    """Once the views are named, only the labels can go missing."""
    files = data_files(folder)
    if roles.views:
        has_labels = roles.label or any(one.is_called(LABELS) for one in variables)
        files = [] if has_labels else list(filter(is_label_file, files))
    refuse_unread(files, npy_files(folder), ".npy")


def _labelled_part(contents: list[Variable], roles: Roles) -> Part:
    contents = without_marks(contents, roles)
    variables = heeded(contents)
    taken = [one for name in (roles.id, roles.group, roles.time) if name for one in select(variables, name)]
    labels, holders = find_labels([one for one in variables if one not in taken], roles)
    views, columns = read_part([one for one in contents if one not in holders], len(labels), roles)
    return views, columns | {"label": labels}
