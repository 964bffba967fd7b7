"""The one in-memory form of multi-view data."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.float32]  # (rows, width); NaN is a blank cell, an all-NaN row a missing view
Indices = NDArray[np.int64]
Sources = dict[str, tuple[str, ...]]  # table column -> its one-hot categories, or () if it is numeric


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
    sources: dict[str, Sources] = field(default_factory=dict)  # of the views that were read from tables
    roles: dict[str, Any] = field(default_factory=dict)  # `Roles.to_dict()` of the roles it was read with

    @classmethod
    def from_arrays(
        cls,
        views: Sequence[Any] | Mapping[str, Any],
        labels: ArrayLike,
        *,
        name: str = "data",
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        categorical: bool = False,
    ) -> Self:
        """A checked dataset, from dense or sparse arrays with one row per label (a number or text).

        With `categorical`, labels given as text are names even if they look like numbers.
        """
        from viewbench.datasets.labels import encode_labels  # these two modules import this one
        from viewbench.datasets.matrices import as_ranks, as_views

        positions, classes = encode_labels(labels, as_names=categorical)
        if len(classes) < 2:
            raise DatasetError(
                f"classification needs at least two classes, and the labels hold {len(classes)}"
            )
        rows = len(positions)
        return cls(
            name,
            as_views(views, rows),
            positions,
            classes,
            groups=None if groups is None else as_ranks(groups, "group", rows),
            times=None if times is None else as_ranks(times, "time", rows),
        )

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
