"""Scaled training batches for a stack of M models, gathered by index from one copy of the data."""

from collections.abc import Sequence

import torch
from torch import Tensor

from viewbench.datasets.scaling import Scaling, is_present
from viewbench.methods import Batch

PRESCALED_BYTES = 2**28  # above this, scaled copies would dwarf the data, so each batch is scaled instead


class Feed:
    def __init__(self, views: Sequence[Tensor], rows: Tensor, labels: Tensor, kind: str) -> None:
        """views: V of (all rows, width), raw. rows, labels: (M, n), each model's training rows."""
        self.views, self.rows, self.labels, self.kind = views, rows, labels, kind
        # Trials and ablations train on the same rows, so each distinct set is scaled once.
        sets, set_of_model = (part.to(rows.device) for part in rows.cpu().unique(dim=0, return_inverse=True))
        fitted = [[Scaling.fit(view, each, kind) for view in views] for each in sets]
        self.scalings = [fitted[index] for index in set_of_model.tolist()]  # M of V
        present = torch.stack([torch.cat([is_present(x) for x in view.split(2048)]) for view in views])
        self.present = present[:, rows].transpose(0, 1).contiguous()  # (M, V, n)

        self._prescaled = sets.numel() * sum(view.shape[1] for view in views) * 4 <= PRESCALED_BYTES
        if self._prescaled:
            self._tables = [
                torch.cat(
                    [scalings[v].apply(view[each], kind) for scalings, each in zip(fitted, sets, strict=True)]
                )
                for v, view in enumerate(views)
            ]
            self._table_rows = set_of_model[:, None] * rows.shape[1] + torch.arange(
                rows.shape[1], device=rows.device
            )
        else:
            self._tables, self._table_rows = list(views), rows
            self._stacked = [
                Scaling(*(torch.stack(field)[:, None] for field in zip(*of_view, strict=True)))
                for of_view in zip(*self.scalings, strict=True)
            ]

    def batch(self, positions: Tensor, epoch: Tensor, progress: Tensor) -> Batch:
        """positions: (M, B). Every field of the result has a leading axis M."""
        index = self._table_rows.gather(1, positions).flatten()
        views = [table.index_select(0, index).unflatten(0, positions.shape) for table in self._tables]
        if not self._prescaled:
            views = [scaling.apply(x, self.kind) for scaling, x in zip(self._stacked, views, strict=True)]
        present = self.present.gather(2, positions[:, None].expand(-1, len(views), -1))
        clock = epoch.expand(len(positions)), progress.expand(len(positions))
        return Batch(views, present, self.labels.gather(1, positions), positions, *clock)

    def take(self, model: int, positions: Tensor) -> Batch:
        """One model's rows at `positions`."""
        positions = positions.to(self.rows.device)
        rows = self.rows[model, positions]
        views = [
            each.apply(view[rows], self.kind)
            for each, view in zip(self.scalings[model], self.views, strict=True)
        ]
        return Batch.of(views, self.present[model][:, positions], self.labels[model, positions], positions)
