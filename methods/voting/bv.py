from typing import Any

import torch
from torch import Tensor

from viewbench.methods import Batch, Output, Task
from viewbench.methods.parts.losses import view_nll
from viewbench.methods.parts.views import mean_over_rows
from viewbench.methods.voting.view_classifiers import ViewClassifiers, winner_takes_all


class BestView(ViewClassifiers):
    """Best view: the one that is most accurate on validation rows, or the next best where it is missing."""

    name, title = "bv", "BV"
    is_readout = True
    folds = 1

    rank: Tensor  # (V,), 0 for the best view

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.register_buffer("rank", torch.arange(task.views))

    def select(self, held_out: Output, batch: Batch) -> None:
        assert held_out.view_log_probs is not None
        accuracy = mean_over_rows(held_out.view_log_probs.argmax(-1) == batch.labels, batch.present)
        loss = view_nll(held_out.view_log_probs, batch)
        order = sorted(range(self.task.views), key=lambda view: (-accuracy[view].item(), loss[view].item()))
        self.rank = torch.tensor(order, device=loss.device).argsort()

    def votes(self, view_log_probs: Tensor, present: Tensor) -> Tensor:
        return winner_takes_all(-self.rank[:, None].float(), present)
