"""What goes into a method and what comes out.

Shapes throughout the package: V views, B rows in a batch, K classes, n training rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor


class Task(NamedTuple):
    """The size of a problem, which is all that a method knows when it is built."""

    widths: tuple[int, ...]
    classes: int
    rows: int  # training rows

    @property
    def views(self) -> int:
        return len(self.widths)


class Batch(NamedTuple):
    """Scaled rows. The last four fields mean something in training only, and are zero otherwise."""

    views: list[Tensor]  # V of (B, width); a missing view holds its training mean
    present: Tensor  # (V, B) bool; every row has at least one view
    labels: Tensor  # (B,)
    rows: Tensor  # (B,) positions in the training set
    epoch: Tensor  # () whole epochs done
    progress: Tensor  # () epoch / epochs

    @classmethod
    def of(
        cls, views: list[Tensor], present: Tensor, labels: Tensor | None = None, rows: Tensor | None = None
    ) -> "Batch":
        """A batch outside the training loop."""
        zeros, start = present.new_zeros(present.shape[1], dtype=torch.long), views[0].new_zeros(())
        labels, rows = (zeros if given is None else given for given in (labels, rows))
        return cls(views, present, labels, rows, start, start)


@dataclass
class Output:
    """A prediction. Reports use whichever optional parts a method fills in."""

    log_probs: Tensor  # (B, K)
    view_log_probs: Tensor | None = None  # (V, B, K)
    view_weights: Tensor | None = None  # (V, B)
    uncertainty: Tensor | None = None  # (B,); one minus the top probability when not given
    embeddings: Sequence[Tensor] = ()  # V of (B, width), one width for all
    signals: dict[str, Tensor] = field(default_factory=dict)  # each (V, B), to be plotted
    extras: dict[str, Tensor] = field(default_factory=dict)  # for the method's own loss


@dataclass(frozen=True)
class TrainingSet:
    """A model's training rows, scaled on demand so that a large dataset is never copied."""

    size: int
    take: Callable[[Tensor], Batch]  # from positions
    folds: Sequence[tuple[Tensor, ...]] = ()  # positions to fit and to validate on; see `Method.folds`
    clusters: Tensor | None = None  # (n,) equal for rows that must not validate each other, if there are any

    def whole(self) -> Batch:
        return self.take(torch.arange(self.size))

    def blocks(self, rows: int = 2048) -> Iterator[Batch]:
        return map(self.take, torch.arange(self.size).split(rows))
