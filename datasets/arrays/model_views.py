"""Which of a file's views is which of a model's."""

from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.names import listing, match_names, natural_order
from viewbench.datasets.schema import Schema


def by_name(views: dict[str, Matrix], unread: dict[str, int], schema: Schema) -> dict[str, Matrix]:
    """Those that have a name of the model's. `unread` holds the widths of the file's other matrices."""
    found = match_names(schema.widths, views)
    spare = unread | {name: view.shape[1] for name, view in views.items() if name not in found.values()}
    for view, width in schema.widths.items():
        if found and view not in found and (alike := [name for name in spare if spare[name] == width]):
            raise DatasetError(
                f"it has no view {view!r}, but {listing(alike)} has that view's width; "
                f"rename the views to {listing(schema.widths)}, or list it under ignore"
            )
    return {view: views[name] for view, name in found.items()}


def by_order(views: dict[str, Matrix], schema: Schema, is_ordered: bool) -> dict[str, Matrix]:
    """All of them, in order: if they were asked for in that order, or numbers leave no doubt of it."""
    if len(views) != len(schema.widths) or not (is_ordered or _numbers_tell(list(views), schema)):
        raise DatasetError(
            f"its views are {listing(views)}, but the model's are {listing(schema.widths)}; "
            "rename them, or list them in the model's order under views"
        )
    return dict(zip(schema.widths, views.values(), strict=True))


def _numbers_tell(names: list[str], schema: Schema) -> bool:
    """A model may have taken its views in another order than its file's. Only unequal widths show that."""
    ours = list(schema.widths)
    widths_tell = len(set(schema.widths.values())) == len(ours)
    if _is_numbered(ours):
        return widths_tell or ours == sorted(ours, key=natural_order)
    return _is_numbered(names) and (widths_tell or not schema.roles.views)


def _is_numbered(names: list[str]) -> bool:
    return all(name[-1].isdecimal() for name in names)
