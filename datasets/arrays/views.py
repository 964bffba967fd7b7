"""Which variables are the views, what they are called, and which way round they lie."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from viewbench.datasets.arrays.absence import Lineup, is_indicator, without_absent_rows
from viewbench.datasets.arrays.variables import (
    BOOKKEEPING,
    Variable,
    ambiguity,
    describe,
    heeded,
    listed_names,
    select,
)
from viewbench.datasets.cells import blanked
from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.limits import check_size
from viewbench.datasets.matrices import as_matrix
from viewbench.datasets.names import match_names, natural_order
from viewbench.datasets.roles import Roles

VIEWS = "(xs?|v|views?|data|feas?|feats?|features?|modality|modalities|arr)"
VIEW_NAMES = "(view|fea|feature|modality)s?(names?|meanings?|list)?|modalities"
ROW_NUMBERS = f"({BOOKKEEPING}|sample|row)s?(ids?|idx)?|idx|index|indices|inds?"


def read_views(
    contents: list[Variable], rows: int, roles: Roles, model_views: Sequence[str] = ()
) -> dict[str, Matrix]:
    """The views of `rows` rows among `contents`: those that the roles name, or else all.

    An indicator of absence may have a column for each of `model_views`, though the file lacks some.
    """
    variables = heeded(contents)
    try:
        family = _likeliest_family(variables, rows)
    except DatasetError:
        if not roles.views:
            raise
        family = []
    by_title = {title: [view] for view, title in _titles(family, contents, rows).items()}
    named = [view for name in roles.views for view in by_title.get(name) or select(variables, name)]
    if not set(named) <= set(family):
        family = list(dict.fromkeys(named))
    chosen = named or family
    for view in chosen:
        if rows not in view.shape:
            raise ambiguity(f"{view} has no axis of length {rows}, the number of rows", variables)
    check_size(sum(view.size for view in chosen), "the views")

    by_column = sum(view.shape[0] != rows for view in family) > sum(view.shape[-1] != rows for view in family)
    matrices = {view: blanked(_rows_first(view, rows, by_column), roles.missing) for view in chosen}
    titles, kin = _titles(family, contents, rows), _with_kin(family, contents, rows)
    lineups = [[view for view in kin if view in family], heeded(kin), kin]
    lineups_of_model = _model_lineups(model_views, {view: titles[view] for view in kin if view in matrices})
    candidates = [one for one in variables if one not in named]
    matrices = without_absent_rows(matrices, [*lineups, *lineups_of_model], candidates)
    return {titles[view]: matrix for view, matrix in matrices.items()}


def _with_kin(views: list[Variable], contents: list[Variable], rows: int) -> list[Variable]:
    """The views and those of their families that are left out, in the file's order."""
    families = set(map(_family_name, views))
    kin = views + [
        one
        for one in contents
        if one not in views and _family_name(one) in families and rows in one.shape
        if one.is_matrix or _is_numbered([one])
    ]
    if _is_numbered(kin):
        return sorted(kin, key=lambda view: natural_order(view.name))
    return sorted(kin, key=lambda view: contents.index(view) if view in contents else len(contents))


def _model_lineups(model_views: Sequence[str], titles: dict[Variable, str]) -> list[Lineup]:
    """The model's views, unless the file has others or has them in another order."""
    by_title = {title: view for view, title in titles.items()}
    found = match_names(model_views, by_title)
    lineup = [by_title[found[name]] if name in found else None for name in model_views]
    return [lineup] if list(filter(None, lineup)) == list(titles) else []


def _titles(views: list[Variable], contents: list[Variable], rows: int) -> dict[Variable, str]:
    """What to call each view: as the file lists them if they are only numbered, or else by a short name."""
    for listed in (views, _with_kin(views, contents, rows)):
        if _is_numbered(listed) and (names := listed_names(heeded(contents), VIEW_NAMES, len(listed))):
            return {view: name for view, name in zip(listed, names, strict=True) if view in views}
    short = [re.sub("[{}]", "", view.name.rpartition(".")[2]) for view in views]
    own = short if len(set(short)) == len(short) else [view.name for view in views]
    return dict(zip(views, own, strict=True))


def _is_numbered(views: list[Variable]) -> bool:
    return all("#" in _family_name(view) for view in views)


def _family_name(variable: Variable) -> str:
    """X{#} for a cell's arrays, X# for X1 and X2, and otherwise the struct or folder that holds it."""
    parent, _, leaf = variable.name.rpartition(".")
    if "{" in variable.name or re.fullmatch(rf"{VIEWS}[_ -]?\d+", leaf, re.IGNORECASE):
        return re.sub(r"\d+(?=}[^{]*$|$)", "#", variable.name).lower()
    return parent.lower()


def _likeliest_family(variables: list[Variable], rows: int) -> list[Variable]:
    families = defaultdict(list)
    for variable in variables:
        if variable.kind not in "SU" or variable.size > max(variable.shape, default=1):  # not a list of words
            families[_family_name(variable)].append(variable)
    fitting = [
        name
        for name, members in families.items()
        if any(rows in view.shape and view.is_matrix and not is_indicator(view) for view in members)
        or ("#" in name and all(rows in view.shape for view in members))
    ]
    usual = [name for name in fitting if re.fullmatch(rf"(.*\.)?{VIEWS}[_ {{#}}-]*", name)]
    best = [name for name in usual if "#" in name] or usual or fitting
    if not best:
        triplets = any(view.is_matrix and view.shape[-1] == 3 and view.shape[0] > rows for view in variables)
        hint = "; save (row, column, value) triplets as a sparse matrix" if triplets else ""
        raise ambiguity(f"no matrix has an axis of length {rows}, the number of rows{hint}", variables)
    if len(best) > 1:
        raise ambiguity("it has several sets of arrays that could be the views", variables)
    members = families[best[0]]
    if len(members) == 1 and len(shape := members[0].shape) == 3 and shape.index(rows) == 1:
        return _unstack(members[0])
    if "#" in best[0]:
        return sorted(members, key=lambda view: natural_order(view.name))
    if unclear := [one for one in members if rows in one.shape and _is_unclear(one)]:
        raise ambiguity(
            f"{describe(unclear)} may or may not be a view; if not, list it under ignore", variables
        )
    # Among freely named matrices, small ones are extras. Nearly the right length is more likely a mistake.
    return [view for view in members if view.is_matrix and any(0.5 < n / rows < 2 for n in view.shape)]


def _is_unclear(variable: Variable) -> bool:
    """A table that is not of numbers, or a vector with no role: a sensor, or perhaps weights or scores."""
    return not variable.is_numeric or (variable.is_vector and not variable.is_called(ROW_NUMBERS))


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
