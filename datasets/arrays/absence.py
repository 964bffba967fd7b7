"""Absent views that a file marks in an indicator: a 0/1 table of rows by views."""

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import Variable
from viewbench.datasets.dataset import DatasetError, Matrix

ABSENCE = ".*(miss|absen).*"
INDICATOR = f"inds?|index|indices|folds?|sn|.*(indicator|mask|presen|observ|avail|exist).*|{ABSENCE}"


def without_absent_rows(
    matrices: dict[Variable, Matrix], family: list[Variable], candidates: list[Variable]
) -> dict[Variable, Matrix]:
    """`matrices` with NaN wherever an indicator among `candidates` says so. Its columns follow `family`."""
    for candidate in candidates:
        if present := _presence(candidate, [view for view in family if view is not candidate], matrices):
            return {
                view: np.where(present[view][:, None], matrix, np.float32(np.nan))
                for view, matrix in matrices.items()
                if view is not candidate
            }
    return matrices


def _presence(
    candidate: Variable, views: list[Variable], matrices: dict[Variable, Matrix]
) -> dict[Variable, NDArray[np.bool_]] | None:
    """The rows that have each view, if `candidate` is an indicator.

    It is one if it marks only blank or all-zero rows as absent, or failing that if its name says so.
    """
    rows = len(next(iter(matrices.values())))
    if not candidate.is_matrix or sorted(candidate.shape) != sorted((rows, len(views))):
        return None
    table = candidate.dense() if candidate.shape[0] == rows else candidate.dense().T
    if not np.isin(table, (0, 1)).all():
        return None
    marks_of_presence = (0, 1) if candidate.is_called(ABSENCE) else (1, 0)  # the likelier first
    readings = [
        dict(zip(views, present.T, strict=True))
        for present in (table == mark for mark in marks_of_presence)
        if present.any(axis=1).all()
    ]
    for reading in readings:
        absent = [matrices[view][~reading[view]] for view in views if view in matrices]
        if not any(np.nan_to_num(cells).any() for cells in absent):
            return reading
    if not candidate.is_called(INDICATOR):
        return None
    if not readings:
        raise DatasetError(f"{candidate} leaves some rows with no view, whether 1 means present or absent")
    return readings[0]
