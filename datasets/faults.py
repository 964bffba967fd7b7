"""Sensor faults, applied to a copy of the test rows.

A fault is a function that changes `test.views` in place. A plugin file can add one:

    @fault(severities=(1, 3))
    def drift(test, severity, rng):
        for view, rows in test.pick(rng):
            view.values[rows] += severity * view.training.std * rows[:, None] / len(test.labels)
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from viewbench.datasets.column_summary import ColumnSummary, summarise
from viewbench.datasets.dataset import Dataset, DatasetError, Indices, Matrix
from viewbench.datasets.splits import Split
from viewbench.datasets.validation import present_rows


class View(NamedTuple):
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
    views: list[View]

    @property
    def labels(self) -> Indices:
        return self.dataset.labels[self.split.test]

    @property
    def present(self) -> NDArray[np.bool_]:
        """(views, test rows), before the fault."""
        return np.array([view.present[self.split.test] for view in self.views])

    def pick(self, rng: Generator, share: float = 1) -> Iterator[tuple[View, Indices]]:
        """A random share of the test rows, each with one of its views at random: every view with its rows."""
        present = self.present
        victim = np.where(present, rng.random(present.shape), -1).argmax(axis=0)
        is_hit = rng.permutation(len(victim)) < int(share * len(victim))
        return ((view, np.flatnonzero(is_hit & (victim == index))) for index, view in enumerate(self.views))


Apply = Callable[[ExposedRows, float, Generator], None]


class Fault(NamedTuple):
    apply: Apply
    severities: tuple[float, ...]


class Corrupted(NamedTuple):
    views: list[Matrix]  # the test rows, in raw units
    hit: NDArray[np.bool_]  # (test rows,) those that changed


FAULTS: dict[str, Fault] = {}


def fault(*, severities: Sequence[float]) -> Callable[[Apply], Apply]:
    """Register a fault under its function's name. A stress test runs it at each of `severities`."""

    def register(apply: Apply) -> Apply:
        known = FAULTS.get(apply.__name__)
        if known and known.apply.__module__ == __name__:
            raise DatasetError(f"{apply.__name__!r} is a built-in fault; give yours another name")
        FAULTS[apply.__name__] = Fault(apply, tuple(severities))
        return apply

    return register


def corrupt(name: str, severity: float, dataset: Dataset, split: Split, seed: int) -> Corrupted:
    """The test rows under one fault.

    The random draws depend on `name` and `seed` alone, so every method meets the same rows, and a greater
    severity adds to a lesser one. The latest split's training statistics are kept: go split by split.
    """
    if name not in FAULTS:
        raise DatasetError(f"unknown fault {name!r}; choose from {', '.join(FAULTS)}")
    test = _expose(dataset, split)
    FAULTS[name].apply(test, severity, np.random.default_rng([seed, zlib.crc32(name.encode())]))
    return _outcome(test)


def without_view(index: int, dataset: Dataset, split: Split) -> Corrupted:
    """The test rows without the view at `index`, except for those that have no other."""
    test = _expose(dataset, split)
    test.views[index].values[:] = np.nan
    return _outcome(test)


@lru_cache(maxsize=1)
def _survey(dataset: Dataset, train: bytes) -> list[tuple[Matrix, NDArray[np.bool_], ColumnSummary]]:
    rows = np.frombuffer(train, dtype=np.int64)
    return [(view, present_rows(view), summarise(view, rows)) for view in dataset.views.values()]


def _expose(dataset: Dataset, split: Split) -> ExposedRows:
    survey = _survey(dataset, split.train.astype(np.int64).tobytes())
    return ExposedRows(dataset, split, [View(facts[0][split.test], *facts) for facts in survey])


def _outcome(test: ExposedRows) -> Corrupted:
    """Give its views back to any row that lost them all, and find the rows that changed."""
    emptied = ~np.any([present_rows(view.values) for view in test.views], axis=0)
    hit = np.zeros_like(emptied)
    for view in test.views:
        before, after = view.clean[test.split.test], view.values
        after[emptied] = before[emptied]
        hit |= ((after != before) & ~(np.isnan(after) & np.isnan(before))).any(axis=1)
    return Corrupted([view.values for view in test.views], hit)


@fault(severities=(0.5, 1, 2, 5))
def noise(test: ExposedRows, sigma: float, rng: Generator) -> None:
    """Gaussian noise of `sigma` standard deviations."""
    for view, rows in test.pick(rng):
        view.values[rows] += rng.normal(0, sigma * view.training.std, view.values[rows].shape)


@fault(severities=(0.25, 0.5, 1))
def swap(test: ExposedRows, share: float, rng: Generator) -> None:
    """A share of the rows get the view of a test row of another class (any row's, if there is none)."""
    for view, rows in test.pick(rng, share):
        luck = rng.random(len(test.labels))
        for label in np.unique(test.labels[rows]):
            is_donor = view.present & (test.dataset.labels != label)
            donors = test.split.test[is_donor[test.split.test]]
            if len(donors) or len(donors := np.flatnonzero(is_donor)):
                takers = rows[test.labels[rows] == label]
                view.values[takers] = view.clean[donors[(luck[takers] * len(donors)).astype(int)]]


@fault(severities=(0.25, 0.5, 1))
def missing(test: ExposedRows, share: float, rng: Generator) -> None:
    """A share of the rows lose a view."""
    for view, rows in test.pick(rng, share):
        view.values[rows] = np.nan


@fault(severities=(0.25, 0.5, 1))
def stuck(test: ExposedRows, share: float, rng: Generator) -> None:
    """In a share of the rows, a view repeats one reading from the training rows."""
    for view, rows in test.pick(rng, share):
        if len(readings := test.split.train[view.present[test.split.train]]):
            view.values[rows] = view.clean[rng.choice(readings)]


@fault(severities=(1, 2, 5))
def offset(test: ExposedRows, size: float, rng: Generator) -> None:
    """Every feature reads `size` standard deviations too high."""
    for view, rows in test.pick(rng):
        view.values[rows] += size * view.training.std


@fault(severities=(0.2, 2, 5))
def gain(test: ExposedRows, factor: float, rng: Generator) -> None:
    """Distances from the training mean are multiplied, so it does not matter where a unit has its zero."""
    for view, rows in test.pick(rng):
        view.values[rows] = view.training.mean + factor * (view.values[rows] - view.training.mean)


@fault(severities=(0.01, 0.05, 0.2))
def spikes(test: ExposedRows, share: float, rng: Generator) -> None:
    """A share of the features, and at least one, jump up or down by 10 standard deviations."""
    for view, rows in test.pick(rng):
        shape = view.values[rows].shape
        is_spike = rng.permuted(np.broadcast_to(np.arange(shape[1]), shape), axis=1) < max(
            1, round(share * shape[1])
        )
        view.values[rows] += is_spike * rng.choice([-10, 10], shape) * view.training.std


@fault(severities=(0.4,))
def conflict(test: ExposedRows, share: float, rng: Generator) -> None:
    """ECML's conflictive test set (Xu et al., AAAI 2024).

    A tenth of the rows get noise of half the training range on some views, never on all. Then a share of
    the rows get one view of the dataset's first row of the next class.
    """
    count, rows = test.present.shape
    noised_views = rng.integers(count, size=rows) * (rng.permutation(rows) < rows // 10)
    is_noised = rng.random((count, rows)).argsort(axis=0) < noised_views
    for view, noised in zip(test.views, is_noised, strict=True):
        sigma = (view.training.high - view.training.low) / 2
        view.values[noised] += rng.normal(0, sigma, view.values[noised].shape)
    for view, swapped in test.pick(rng, share):
        donors = np.flatnonzero(view.present)
        for label, first in zip(*np.unique(test.dataset.labels[donors], return_index=True), strict=True):
            takers = swapped[(test.labels[swapped] + 1) % len(test.dataset.classes) == label]
            view.values[takers] = view.clean[donors[first]]
