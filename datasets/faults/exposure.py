"""The test rows as a fault sees them, and what it made of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from viewbench.datasets.column_summary import ColumnSummary, summarise
from viewbench.datasets.dataset import Dataset, Indices, Matrix
from viewbench.datasets.matrices import present_rows, rows_without_view
from viewbench.datasets.splits import Split


class ExposedView(NamedTuple):
    """One view, as a fault sees it."""

    values: Matrix  # (test rows, width) in raw units; the fault's to change
    clean: Matrix  # (all rows, width) the dataset's own, to copy readings from
    present: NDArray[np.bool_]  # (all rows,)
    training: ColumnSummary


@dataclass(frozen=True)
class ExposedRows:
    """The test rows of a split, open to a fault."""

    dataset: Dataset
    split: Split
    views: list[ExposedView]

    @property
    def labels(self) -> Indices:
        return self.dataset.labels[self.split.test]

    @property
    def present(self) -> NDArray[np.bool_]:
        """(views, test rows), before the fault."""
        return np.array([view.present[self.split.test] for view in self.views])

    def pick(self, rng: Generator, share: float = 1) -> Iterator[tuple[ExposedView, Indices]]:
        """A random share of the test rows, each with one of its views at random: every view with its rows."""
        present = self.present
        victim = np.where(present, rng.random(present.shape), -1).argmax(axis=0)
        is_hit = rng.permutation(len(victim)) < int(share * len(victim))
        return ((view, np.flatnonzero(is_hit & (victim == index))) for index, view in enumerate(self.views))


class Corrupted(NamedTuple):
    views: list[Matrix]  # the test rows, in raw units
    hit: NDArray[np.bool_]  # (test rows,) those that changed


def without_view(index: int, dataset: Dataset, split: Split) -> Corrupted:
    """The test rows without the view at `index`, except for those that have no other."""
    test = expose(dataset, split)
    test.views[index].values[:] = np.nan
    return outcome(test)


@lru_cache(maxsize=1)
def _survey(dataset: Dataset, train: bytes) -> list[tuple[Matrix, NDArray[np.bool_], ColumnSummary]]:
    rows = np.frombuffer(train, dtype=np.int64)
    return [(view, present_rows(view), summarise(view, rows)) for view in dataset.views.values()]


def expose(dataset: Dataset, split: Split) -> ExposedRows:
    survey = _survey(dataset, split.train.astype(np.int64).tobytes())
    return ExposedRows(dataset, split, [ExposedView(facts[0][split.test], *facts) for facts in survey])


def outcome(test: ExposedRows) -> Corrupted:
    """Give its views back to any row that lost them all, and find the rows that changed."""
    emptied = rows_without_view(view.values for view in test.views)
    hit = np.zeros_like(emptied)
    for view in test.views:
        before, after = view.clean[test.split.test], view.values
        after[emptied] = before[emptied]
        hit |= ((after != before) & ~(np.isnan(after) & np.isnan(before))).any(axis=1)
    return Corrupted([view.values for view in test.views], hit)
