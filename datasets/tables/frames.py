"""DataFrames, read by the same rules as files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from viewbench.datasets.dataset import Dataset, DatasetError, Matrix
from viewbench.datasets.names import listing
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema, refuse_reordered
from viewbench.datasets.tables.features import View, feature_names
from viewbench.datasets.tables.layout import file_view
from viewbench.datasets.tables.numerals import NumberReader
from viewbench.datasets.tables.table import Table, tidy

REMEDY = "give the column the dtype category or drop it"


def read_frames(views: Mapping[str, Any], labels: ArrayLike) -> Dataset:
    """One DataFrame or array per view, with rows in the same order. Text and categories become one-hot."""
    refuse_reordered({**{f"view {name!r}": frame for name, frame in views.items()}, "the labels": labels})
    matrices, sources = {}, {}
    for name, data in views.items():
        if not isinstance(data, pd.DataFrame):
            matrices[name] = data
            continue
        view = file_view(name, _table(name, data, Roles()))
        if not view.columns:
            raise DatasetError(f"view {name!r} has no feature columns")
        matrices[name], sources[str(name)] = view.learn()
    columns = {name: feature_names(columns) for name, columns in sources.items()}
    return replace(Dataset.from_arrays(matrices, labels), columns=columns, sources=sources)


def encode_frame(name: str, frame: pd.DataFrame, schema: Schema) -> Matrix:
    """New rows of one view, with the columns that the schema names."""
    table = _table(name, frame, schema.roles)
    return View(name, NumberReader(table), {column: column for column in table.columns}).encode(
        schema.sources[name]
    )


def _table(name: str, frame: pd.DataFrame, roles: Roles) -> Table:
    if not len(frame):
        raise DatasetError(f"view {name!r} has no rows")
    names = pd.Index([tidy(str(column)) for column in frame.columns])
    if names.has_duplicates:
        raise DatasetError(f"view {name!r} has several columns named {listing(names[names.duplicated()])}")
    columns, categorical = {}, []
    for column, (_, values) in zip(names, frame.items(), strict=True):
        is_numeric = values.dtype.kind in "biuf"
        cells = values.to_numpy(float, na_value=np.nan) if is_numeric else values.astype("string")
        columns[column] = pa.table([cells], [column])[0].cast(pa.float64() if is_numeric else pa.string())
        if isinstance(values.dtype, pd.CategoricalDtype):
            categorical.append(column)
    roles = replace(roles, categorical=(*roles.categorical, *categorical))
    return Table(f"view {name!r}", columns, np.arange(len(frame)), roles, remedy=REMEDY, view=str(name))
