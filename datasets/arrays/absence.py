"""Absent views that a file marks in an indicator: a 0/1 table of rows by views."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import Variable
from viewbench.datasets.dataset import DatasetError, Matrix

ABSENCE = ".*(miss(?!i[ov])|absen).*"  # but not emission
MASK = f"inds?|index|indices|sn|.*(indicator|mask|presen(?!tat)|observ(?!at)|avail|exist).*|{ABSENCE}"
INDICATOR = f"{MASK}|folds?"

Lineup = Sequence[Variable | None]  # the view of each column, or None for one that the file lacks


def is_indicator(variable: Variable) -> bool:
    """Whether it has both the name and the values of one."""
    return variable.is_called(INDICATOR) and _is_binary_table(variable)


def without_absent_rows(
    matrices: dict[Variable, Matrix], lineups: list[Lineup], candidates: list[Variable]
) -> dict[Variable, Matrix]:
    """`matrices` with NaN wherever an indicator among `candidates` says so.

    Its columns follow the first of `lineups` that has as many views.
    """
    rows = len(next(iter(matrices.values())))
    tables = [one for one in candidates if rows in one.shape and (one.is_matrix or rows == 1)]
    for candidate, lineup in product(tables, lineups):
        views = [view for view in lineup if view is not candidate]
        if present := _presence(candidate, views, rows, matrices):
            return {
                view: np.where(present[view][:, None], matrix, np.float32(np.nan))
                for view, matrix in matrices.items()
                if view is not candidate
            }
    if misfits := [one for one in tables if one.is_called(MASK) and _is_binary_table(one)]:
        raise DatasetError(
            f"{misfits[0]} seems to mark absent views, but has not one column for each of them; "
            "correct it, list it under ignore, or name it with --views if it is a view"
        )
    return matrices


def _is_binary_table(variable: Variable) -> bool:
    return variable.is_numeric and len(variable.shape) == 2 and bool(np.isin(variable.dense(), (0, 1)).all())


def _presence(
    candidate: Variable, views: Lineup, rows: int, matrices: dict[Variable, Matrix]
) -> dict[Variable, NDArray[np.bool_]] | None:
    """The rows that have each view, if `candidate` is an indicator.

    It is one if it marks only blank or all-zero rows as absent, or failing that if its name says so.
    """
    if sorted(candidate.shape) != sorted((rows, len(views))) or not _is_binary_table(candidate):
        return None
    table = candidate.dense() if candidate.shape[0] == rows else candidate.dense().T
    marks_of_presence = (0, 1) if candidate.is_called(ABSENCE) else (1, 0)  # the likelier first
    readings = [
        {view: column for view, column in zip(views, present.T, strict=True) if view}
        for present in (table == mark for mark in marks_of_presence)
        if present.any(axis=1).all()
    ]
    for reading in readings:
        absent = [matrices[view][~reading[view]] for view in reading if view in matrices]
        if not any(np.nan_to_num(cells).any() for cells in absent):
            return reading
    if not candidate.is_called(INDICATOR):
        return None
    if not readings:
        raise DatasetError(f"{candidate} leaves some rows with no view, whether 1 means present or absent")
    return readings[0]
