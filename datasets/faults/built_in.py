"""The faults that come with viewbench."""

import numpy as np
from numpy.random import Generator

from viewbench.datasets.faults.exposure import ExposedRows
from viewbench.datasets.faults.registry import fault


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
