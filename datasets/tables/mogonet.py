"""MOGONET's layout: headerless `1_tr.csv`, `1_te.csv`, `labels_tr.csv`..., and `1_featname.csv`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewbench.datasets.dataset import Dataset, DatasetError, Matrix
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.layout import choose_views, file_view
from viewbench.datasets.tables.parsing import read_table
from viewbench.datasets.tables.table import Table, Text
from viewbench.datasets.tables.targets import read_codes

PARTS = ("tr", "te")


def is_mogonet(files: dict[str, Path]) -> bool:
    return any(f"{view}_{part}" in files for view in ("labels", "1") for part in PARTS)


def read_mogonet(name: str, files: dict[str, Path], roles: Roles) -> Dataset:
    """The training rows, then the test rows."""
    if roles.id or roles.group or roles.time:
        raise DatasetError(f"{name} has the MOGONET layout, which has no ID, group or time column")
    if roles.ignore:
        raise DatasetError(f"{name} has the MOGONET layout, which has no named columns to ignore")
    labels = [_labels(_file(files, f"labels_{part}"), roles) for part in PARTS]
    lengths = [len(part) for part in labels]
    views, columns = {}, {}
    for view in choose_views(view_names(files), roles):
        parts = [_matrix(_file(files, f"{view}_{part}"), roles) for part in PARTS]
        for part, matrix, rows in zip(PARTS, parts, lengths, strict=True):
            if len(matrix) != rows:
                raise DatasetError(f"{view}_{part} has {len(matrix)} rows, but labels_{part} has {rows}")
        views[view] = _concatenate(view, parts)
        if path := files.get(f"{view}_featname"):
            columns[view] = tuple(_single_column(path, roles).text("1"))
            if len(columns[view]) != parts[0].shape[1]:
                raise DatasetError(
                    f"{path.name} has {len(columns[view])} names for {parts[0].shape[1]} columns"
                )
    dataset = Dataset.from_arrays(
        views, np.concatenate(labels), name=name, categorical="label" in roles.categorical
    )
    return replace(
        dataset, columns=columns, given_test=np.repeat([False, True], lengths), roles=roles.to_dict()
    )


def read_mogonet_views(files: dict[str, Path], roles: Roles) -> dict[str, Matrix]:
    """The views alone, of whichever parts the folder has."""
    names = view_names(files)
    parts = [part for part in PARTS if any(f"{view}_{part}" in files for view in names)]
    return {
        view: _concatenate(view, [_matrix(_file(files, f"{view}_{part}"), roles) for part in parts])
        for view in names
    }


def view_names(files: dict[str, Path]) -> list[str]:
    stems = (stem.rpartition("_") for stem in files)
    return list(dict.fromkeys(view for view, _, part in stems if part in PARTS and view != "labels"))


def _file(files: dict[str, Path], stem: str) -> Path:
    if stem not in files:
        raise DatasetError(f"the folder has the MOGONET layout, but {stem}.csv is missing")
    return files[stem]


def _labels(path: Path, roles: Roles) -> Text:
    table = _single_column(path, roles)
    table = replace(table, columns={"label": table.columns["1"]})
    labels = read_codes(table, "label")
    table.refuse("label", labels.isna().to_numpy(), "stands for a blank, but every row needs a label")
    return np.asarray(labels)


def _single_column(path: Path, roles: Roles) -> Table:
    table = read_table(path, roles, has_header=False, separators=",")  # gene names may hold | or ;
    if len(table.columns) != 1:
        raise DatasetError(f"{path.name} has {len(table.columns)} columns, where one is expected")
    return table


def _matrix(path: Path, roles: Roles) -> Matrix:
    view = file_view(path.stem, read_table(path, roles, has_header=False))
    return view.encode(dict.fromkeys(view.columns, ()))


def _concatenate(view: str, parts: list[Matrix]) -> Matrix:
    if parts[0].shape[1] != parts[-1].shape[1]:
        raise DatasetError(
            f"{view}_tr has {parts[0].shape[1]} columns, but {view}_te has {parts[-1].shape[1]}"
        )
    return np.concatenate(parts)
