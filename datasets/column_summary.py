"""Each column's mean, spread and range over some rows, without a copy of the view."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.datasets.matrices import row_blocks


class ColumnSummary(NamedTuple):
    """Each field is (width,). Blank cells are left out; where a column has no other, all fields are 0."""

    filled: NDArray[np.float64]  # the number of cells that are not blank
    mean: NDArray[np.float64]
    std: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def summarise(view: Matrix, rows: Indices) -> ColumnSummary:
    """The summary of `view[rows]`."""
    blocks = [rows[block] for block in row_blocks(len(rows), view.shape[1])]
    filled, total, squares = np.zeros((3, view.shape[1]))
    low, high = np.full((2, view.shape[1]), np.nan)
    for cells in (view[block] for block in blocks):
        filled += (~np.isnan(cells)).sum(axis=0)
        total += np.nansum(cells, axis=0, dtype=np.float64)
        low, high = np.fmin(low, np.fmin.reduce(cells)), np.fmax(high, np.fmax.reduce(cells))
    mean = total / np.maximum(filled, 1)
    for block in blocks:
        squares += np.nansum(np.square(view[block] - mean), axis=0)
    std = np.sqrt(squares / np.maximum(filled, 1))
    return ColumnSummary(filled, mean, std, np.nan_to_num(low), np.nan_to_num(high))
