"""Arrays from anywhere, checked and put in the form that `Dataset` holds."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viewbench.datasets.dataset import DatasetError, Indices, Matrix
from viewbench.datasets.limits import check_size

BLOCK_CELLS = 2**20  # large views are visited in blocks, so that temporaries stay small
NAN_BITS = np.float32(np.nan).view(np.uint32)


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices that cover `rows` rows, about a million cells at a time."""
    step = max(1, BLOCK_CELLS // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def present_rows(view: Matrix) -> NDArray[np.bool_]:
    """Whether each row has this view, that is, any cell that is not NaN."""
    present = ~np.isnan(view[:, 0])
    for block in row_blocks(*view.shape):
        if not present[block].all():
            present[block] = ~np.isnan(view[block]).all(axis=1)
    return present


def rows_without_view(views: Iterable[Matrix]) -> NDArray[np.bool_]:
    """(rows,) true where every cell of every view is blank."""
    return ~np.logical_or.reduce([present_rows(view) for view in views])


def as_views(views: Sequence[Any] | Mapping[str, Any], rows: int) -> dict[str, Matrix]:
    """Named matrices of `rows` rows, such that every row has a view. A list is named view1, view2, ..."""
    if isinstance(views, list | tuple):
        views = {f"view{number}": view for number, view in enumerate(views, 1)}
    if not isinstance(views, Mapping) or not views:
        raise DatasetError("the views must be a list or dict of one or more arrays")
    matrices = {str(name): as_matrix(view, name) for name, view in views.items()}
    for name, matrix in matrices.items():
        if len(matrix) != rows:
            raise DatasetError(f"view {name!r} has {len(matrix)} rows, but there are {rows} labels")
    if (empty := rows_without_view(matrices.values())).any():
        raise DatasetError(f"row {empty.argmax() + 1} has no view at all ({empty.sum()} such in all)")
    return matrices


@np.errstate(over="ignore")  # an overflow gives an infinity, which is reported with its place
def as_matrix(values: Any, name: str) -> Matrix:
    """A dense or sparse array as C-ordered float32 (rows, width), copied only if it must change.

    Further axes are flattened. Every NaN gets the same bits, so that equal data has equal fingerprints.
    """
    if hasattr(values, "toarray"):
        check_size(math.prod(values.shape), f"view {name!r}")
        narrow = values.astype(np.float32) if values.dtype.kind != "c" else values
        values = narrow.tocsr().toarray()
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = np.asarray(values.astype(float) if hasattr(values, "astype") else array, dtype=float)
    except (TypeError, ValueError) as error:
        raise DatasetError(f"view {name!r} is not an array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise DatasetError(f"view {name!r} must hold real numbers, not {array.dtype.name}")
    if not array.ndim or not array.size:
        raise DatasetError(f"view {name!r} has no rows or no columns: its shape is {array.shape}")

    matrix = np.ascontiguousarray(array, dtype=np.float32).reshape(len(array), -1)
    if np.ma.is_masked(values):
        matrix = np.where(values.mask.reshape(matrix.shape), np.float32(np.nan), matrix)
    for block in row_blocks(*matrix.shape):
        cells = matrix[block]
        if np.isfinite(cells).all():
            continue
        if np.isinf(cells).any():
            row, column = np.argwhere(np.isinf(cells))[0] + (block.start + 1, 1)
            raise DatasetError(
                f"view {name!r}, row {row}, column {column}: the value is infinite or beyond float32 (3.4e38)"
            )
        if (cells.view(np.uint32)[np.isnan(cells)] != NAN_BITS).any():
            matrix = matrix.copy() if np.may_share_memory(matrix, array) else matrix
            matrix[block][np.isnan(cells)] = np.nan
    return matrix


def as_ranks(values: ArrayLike, role: str, rows: int) -> Indices:
    """Each row's position among the sorted distinct groups or times. Times given as text are ISO dates."""
    array = np.asarray(values)
    if array.shape != (rows,):
        raise DatasetError(f"there must be one {role} for each of {rows} rows, not an array of {array.shape}")
    try:
        if role == "time" and array.dtype.kind in "OSU" and isinstance(array[0], str | bytes):
            array = array.astype("datetime64")
        if (blank := np.strings.str_len(array) == 0 if array.dtype.kind in "SU" else array != array).any():
            raise ValueError(f"row {blank.argmax() + 1} is blank")
        return np.unique(array, return_inverse=True)[1].astype(np.int64)
    except (TypeError, ValueError) as error:
        raise DatasetError(f"the {role}s cannot be used: {error}") from error
