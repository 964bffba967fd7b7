"""Which variables are the views, which way round they lie, and which rows lack them."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import Variable, ambiguity, listing, natural_order, select
from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.validation import as_matrix

VIEWS = "(xs?|v|views?|data|feas?|feats?|features?|modality|modalities|arr)"
ABSENCE = ".*(miss|absen).*"
INDICATOR = f"inds?|index|indices|folds?|sn|.*(indicator|mask|presen|observ|avail|exist).*|{ABSENCE}"


def read_views(variables: list[Variable], rows: int, names: tuple[str, ...]) -> dict[str, Matrix]:
    """The views of `rows` rows among `variables`: those that `names` asks for, or else all."""
    chosen = list(dict.fromkeys(view for name in names for view in select(variables, name)))
    family = chosen or _likeliest_family(variables, rows)
    with suppress(DatasetError):  # an indicator's columns follow all the views, not just the chosen ones
        if chosen and set(chosen) <= set(everything := _likeliest_family(variables, rows)):
            family = everything
    for view in chosen or family:
        if rows not in view.shape:
            raise ambiguity(f"{view} has no axis of length {rows}, the number of labels", variables)
    check_size(sum(view.size for view in chosen or family), "the views")

    by_column = sum(view.shape[0] != rows for view in family) > sum(view.shape[-1] != rows for view in family)
    matrices = {view: _rows_first(view, rows, by_column) for view in chosen or family}
    for candidate in variables:
        others = [view for view in family if view is not candidate]
        if candidate not in chosen and (present := _presence(candidate, others, matrices, rows)):
            matrices = {
                view: np.where(present[view][:, None], matrix, np.float32(np.nan))
                for view, matrix in matrices.items()
                if view is not candidate
            }
            break
    short = [re.sub("[{}]", "", view.name.rpartition(".")[2]) for view in matrices]
    titles = short if len(set(short)) == len(short) else [view.name for view in matrices]
    return dict(zip(titles, matrices.values(), strict=True))


def _family_name(variable: Variable) -> str:
    """X{#} for a cell's arrays, X# for X1 and X2, and otherwise the struct or folder that holds it."""
    parent, _, leaf = variable.name.rpartition(".")
    if "{" in variable.name or re.fullmatch(rf"{VIEWS}[_ -]?\d+", leaf, re.IGNORECASE):
        return re.sub(r"\d+(?=}[^{]*$|$)", "#", variable.name).lower()
    return parent.lower()


def _likeliest_family(variables: list[Variable], rows: int) -> list[Variable]:
    families = defaultdict(list)
    for variable in variables:
        if variable.is_numeric:
            families[_family_name(variable)].append(variable)
    fitting = [
        name
        for name, members in families.items()
        if any(rows in view.shape and view.is_matrix and not view.is_called(INDICATOR) for view in members)
        or ("#" in name and all(view.size == rows for view in members))
    ]
    usual = [name for name in fitting if re.fullmatch(rf"(.*\.)?{VIEWS}[_ {{#}}-]*", name)]
    best = [name for name in usual if "#" in name] or usual or fitting
    if not best:
        triplets = any(view.is_matrix and view.shape[-1] == 3 and view.shape[0] > rows for view in variables)
        hint = "; save (row, column, value) triplets as a sparse matrix" if triplets else ""
        raise ambiguity(f"no matrix has an axis of length {rows}, the number of labels{hint}", variables)
    if len(best) > 1:
        raise ambiguity("it has several sets of arrays that could be the views", variables)
    members = families[best[0]]
    if len(members) == 1 and len(shape := members[0].shape) == 3 and shape.index(rows) == 1:
        return _unstack(members[0])
    if "#" in best[0]:
        return sorted(members, key=lambda view: natural_order(view.name))
    # Among freely named variables, small ones are extras. Nearly the right length is more likely a mistake.
    if measured := [
        one for one in members if one.size == rows and one.kind == "f" and (one.dense() % 1).any()
    ]:
        raise ambiguity(f"{listing(measured)} may or may not be a view", variables)
    return [view for view in members if view.is_matrix and any(0.5 < n / rows < 2 for n in view.shape)]


def _unstack(stack: Variable) -> list[Variable]:
    """The views in one array of (views, rows, width)."""
    return [
        Variable(f"{stack.name}{{{number}}}", view.shape, stack.kind, view.view)
        for number, view in enumerate(stack.dense(), 1)
    ]


def _rows_first(view: Variable, rows: int, by_column: bool) -> Matrix:
    """A square view lies the same way as most of the others."""
    axes = [axis for axis, length in enumerate(view.shape) if length == rows]
    axis = axes[-1 if by_column else 0]
    values = view.read()
    return as_matrix(values.transpose((axis, *np.delete(np.arange(values.ndim), axis))), view.name)


def _presence(
    candidate: Variable, views: list[Variable], matrices: dict[Variable, Matrix], rows: int
) -> dict[Variable, NDArray[np.bool_]] | None:
    """The rows that have each view, if `candidate` is a 0/1 table of rows by views that says so.

    It is one if it marks only blank or all-zero rows as absent, or failing that if its name says so.
    """
    if not candidate.is_matrix or sorted(candidate.shape) != sorted((rows, len(views))):
        return None
    table = candidate.dense() if candidate.shape[0] == rows else candidate.dense().T
    if not np.isin(table, (0, 1)).all():
        return None
    ones_mean_present = (False, True) if candidate.is_called(ABSENCE) else (True, False)
    readings = [
        dict(zip(views, present.T, strict=True))
        for present in (table == value for value in ones_mean_present)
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
