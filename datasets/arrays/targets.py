"""Which variable holds the labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import (
    BOOKKEEPING,
    Variable,
    ambiguity,
    describe,
    listed_names,
    select,
)
from viewbench.datasets.cells import blanked
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.roles import Roles

LABELS = (
    "(true|gt|class|all|data|ground)?(ys?|gt|gnd|labels?|lbls?|truth|targets?|class|classes|category)"
    "(true|all|ids?|idx|onehot)?"
)
NOT_LABELS = f".*({BOOKKEEPING}|pred|view|name).*|ids?|groups?|times?"
CLASS_NAMES = "(class|label|target|category)(e?s)?(names?|meanings?|list)?|categories"


def find_labels(variables: list[Variable], roles: Roles) -> tuple[NDArray[Any], list[Variable]]:
    """One label per row, and the variables that hold them: many files repeat the labels for each view.

    Unless the roles say which, a usual name decides; then being a vector of classes; then being one-hot.
    """
    if name := roles.label:
        tiers = [select(variables, name)]
    else:
        lengths = {length for variable in variables if variable.is_matrix for length in variable.shape}
        unnamed = [variable for variable in variables if not variable.is_called(NOT_LABELS)]
        tiers = [
            [variable for variable in variables if variable.is_called(LABELS)],
            [variable for variable in unnamed if variable.size in lengths and _is_discrete(variable)],
            [variable for variable in unnamed if variable.is_matrix],
        ]
    for tier in tiers:
        found = {one: labels for one in tier if (labels := _as_labels(one, roles.missing)) is not None}
        if found:
            first, *others = found.values()
            if not all(_same_classes(first, other) for other in others):
                raise ambiguity(f"the labels could be any of {describe(list(found))}", variables)
            return first, list(found)
    if name:
        raise DatasetError(f"{describe(tiers[0])} does not give each row one class, as a vector or one-hot")
    raise ambiguity("no labels were found, as a vector of classes or a one-hot matrix", variables)


def class_names(variables: list[Variable], classes: tuple[str, ...]) -> tuple[str, ...]:
    """The file's list of names, for classes that are numbered from 0 or from 1."""
    is_numbered = any(classes == tuple(map(str, range(first, first + len(classes)))) for first in (0, 1))
    return (is_numbered and listed_names(variables, CLASS_NAMES, len(classes))) or classes


def _as_labels(variable: Variable, missing: tuple[str, ...]) -> NDArray[Any] | None:
    if variable.is_vector:
        labels = variable.dense().ravel()
        lists_classes = len(np.unique(labels)) == len(labels)
        return None if lists_classes else blanked(labels, missing)
    if variable.is_matrix and len(variable.shape) == 2:
        table = variable.dense()
        table = table if len(table) >= table.shape[1] else table.T  # (rows, classes or views)
        if (table == table[:, :1]).all():
            return blanked(table[:, 0], missing)
        if ((table == 1).sum(axis=1) == 1).all() and np.isin(table, (-1, 0, 1)).all():
            return table.argmax(axis=1)
    return None


def _is_discrete(variable: Variable) -> bool:
    if not variable.is_vector:
        return False
    distinct = np.unique(variable.dense())
    return 2 <= len(distinct) <= variable.size / 2 and (variable.kind != "f" or (distinct % 1 == 0).all())


def _same_classes(first: NDArray[Any], second: NDArray[Any]) -> bool:
    if len(first) != len(second):
        return False
    codes = [np.unique(labels, return_inverse=True)[1] for labels in (first, second)]
    return np.unique(codes, axis=1).shape[1] == codes[0].max() + 1 == codes[1].max() + 1
