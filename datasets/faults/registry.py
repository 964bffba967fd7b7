"""The faults by name."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.faults.exposure import Corrupted, ExposedRows, expose, outcome
from viewbench.datasets.splits import Split

BUILT_IN = f"{__package__}.built_in"

Apply = Callable[[ExposedRows, float, Generator], None]


class Fault(NamedTuple):
    apply: Apply
    severities: tuple[float, ...]


FAULTS: dict[str, Fault] = {}


def fault(*, severities: Sequence[float]) -> Callable[[Apply], Apply]:
    """Register a fault under its function's name. A stress test runs it at each of `severities`."""

    def register(apply: Apply) -> Apply:
        known = FAULTS.get(apply.__name__)
        if known and known.apply.__module__ == BUILT_IN:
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
    test = expose(dataset, split)
    FAULTS[name].apply(test, severity, np.random.default_rng([seed, zlib.crc32(name.encode())]))
    return outcome(test)
