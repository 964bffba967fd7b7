"""The one in-memory form of multi-view data."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]  # (rows, width); NaN is a blank cell, an all-NaN row a missing view
Indices = NDArray[np.int64]


class DatasetError(ValueError):
    """Data that cannot be used. The message names the cause."""


class UnavailableError(DatasetError):
    """A catalogue dataset whose files are not at hand. The message says how to get them."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows, each seen through several named views."""

    name: str
    views: dict[str, Matrix]
    labels: Indices  # (rows,) positions in `classes`
    classes: tuple[str, ...]
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)  # feature names, where known
    ids: NDArray[np.str_] | None = None  # (rows,)
    groups: Indices | None = None  # (rows,) equal for rows that must stay on one side of a split
    times: Indices | None = None  # (rows,) ranks in time; simultaneous rows share one
    given_test: NDArray[np.bool_] | None = None  # (rows,) the test rows of a split that came with the data

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(view.shape[1] for view in self.views.values())

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a result can depend on. Names are no part of it."""
        digest = hashlib.sha256(repr((len(self), self.widths, len(self.classes))).encode())
        for array in (*self.views.values(), self.labels, self.groups, self.times, self.given_test):
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]
