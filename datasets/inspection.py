"""What was read, and what in it would spoil a result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.column_summary import ColumnSummary, summarise
from viewbench.datasets.dataset import Dataset, Indices
from viewbench.datasets.matrices import present_rows
from viewbench.datasets.names import first_few
from viewbench.datasets.splits import Scheme, default_scheme

RARE_ROWS = 10  # a rarer class has fewer than two test rows
RARE_SHARE = 0.02  # of the largest class
TELLING_GAP = 2.5  # standard deviations from each class's mean to the border with the next class
NAMED = 5  # items in one finding


@dataclass(frozen=True)
class ViewFacts:
    name: str
    width: int
    missing_rows: int
    blank_cells: int  # in the rows that have the view
    constant_columns: list[str]  # by name, or else by number from 1
    telling_columns: list[str]  # those that give the label away
    same_as: str | None  # an earlier view with the same values


@dataclass(frozen=True)
class Inspection:
    name: str
    rows: int
    classes: int
    class_counts: dict[str, int]
    rare_classes: list[str]
    views: list[ViewFacts]
    groups: int | None
    split: Scheme  # the default
    duplicate_rows: int  # those that repeat an earlier row in every view
    conflicting_rows: int  # those of them that have another label than the first
    fingerprint: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"findings": self.findings}

    @property
    def findings(self) -> list[str]:
        """One line for each thing that deserves a look, the gravest first."""
        return list(self._findings())

    def _findings(self) -> Iterator[str]:
        for view in self.views:
            if view.telling_columns:
                telling = first_few(view.telling_columns, NAMED)
                yield f"View {view.name} has columns that give the label away: {telling}."
        if self.duplicate_rows:
            yield (
                f"Duplicate rows: {self.duplicate_rows} ({self.conflicting_rows} with another label). "
                "A copy of a training row among the test rows distorts the scores."
            )
        for view in self.views:
            if view.same_as is not None:
                yield f"Views {view.same_as} and {view.name} are identical."
        if self.rare_classes:
            rare = first_few((f"{name} ({self.class_counts[name]})" for name in self.rare_classes), NAMED)
            yield f"Rare classes, with their numbers of rows: {rare}. Their scores will be noisy."
        for view in self.views:
            if view.constant_columns:
                yield f"View {view.name} has constant columns: {first_few(view.constant_columns, NAMED)}."


def inspect(dataset: Dataset) -> Inspection:
    """Look at every cell a few times, in blocks."""
    counts = np.bincount(dataset.labels, minlength=len(dataset.classes))
    members = np.split(dataset.labels.argsort(kind="stable"), counts.cumsum()[:-1])
    hashes = {name: [hash(row.tobytes()) for row in view] for name, view in dataset.views.items()}
    first_row: dict[tuple[int, ...], int] = {}
    original = [first_row.setdefault(key, row) for row, key in enumerate(zip(*hashes.values(), strict=True))]
    first_view: dict[tuple[int, ...], str] = {}
    twins = {name: first_view.setdefault(tuple(rows), name) for name, rows in hashes.items()}
    least = max(RARE_ROWS, RARE_SHARE * counts.max())
    return Inspection(
        name=dataset.name,
        rows=len(dataset),
        classes=len(dataset.classes),
        class_counts=dict(zip(dataset.classes, counts.tolist(), strict=True)),
        rare_classes=[name for name, count in zip(dataset.classes, counts, strict=True) if count < least],
        views=[_view_facts(dataset, name, members, twin) for name, twin in twins.items()],
        groups=None if dataset.groups is None else len(np.unique(dataset.groups)),
        split=default_scheme(dataset),
        duplicate_rows=len(dataset) - len(first_row),
        conflicting_rows=int((dataset.labels != dataset.labels[original]).sum()),
        fingerprint=dataset.fingerprint,
    )


def _view_facts(dataset: Dataset, name: str, members: list[Indices], twin: str) -> ViewFacts:
    view = dataset.views[name]
    rows, width = view.shape
    columns = np.array(dataset.columns.get(name) or np.arange(1, width + 1), dtype=str)
    by_class = ColumnSummary(*np.stack([summarise(view, class_rows) for class_rows in members], axis=1))
    seen = by_class.filled > 0
    low, high = np.where(seen, by_class.low, np.inf), np.where(seen, by_class.high, -np.inf)
    varies = low.min(axis=0) < high.max(axis=0)
    present = int(present_rows(view).sum())
    return ViewFacts(
        name=name,
        width=width,
        missing_rows=rows - present,
        blank_cells=present * width - int(by_class.filled.sum()),
        constant_columns=columns[~varies].tolist(),
        telling_columns=columns[varies & _gives_label_away(by_class)].tolist(),
        same_as=None if twin == name else twin,
    )


def _gives_label_away(by_class: ColumnSummary) -> NDArray[np.bool_]:
    """Which columns tell the class by themselves, from a summary whose fields are (classes, width)."""
    filled, mean, std, low, high = by_class
    ranges_apart = (np.sort(low, axis=0)[1:] > np.sort(high, axis=0)[:-1]).all(axis=0)  # as a row counter's
    fixed_by_class = (low == high).all(axis=0)  # as a column of the one-hot label is
    spread = np.take_along_axis(std, mean.argsort(axis=0), axis=0)
    gaps = np.diff(np.sort(mean, axis=0), axis=0)
    near_copy = (gaps > TELLING_GAP * (spread[1:] + spread[:-1])).all(axis=0)
    has_evidence = (filled > 0).all(axis=0) & (filled.sum(axis=0) >= max(20, 3 * len(filled)))
    return has_evidence & (ranges_apart | fixed_by_class | near_copy)
