from typing import Any

import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Fidelity, Network, Output, Setting, Task
from viewbench.methods.parts.layers import Linear, log_softmax, stack_views, uniform_like
from viewbench.methods.parts.views import equal_weights, weighted_sum


class EmbraceNet(Network):
    """Takes each coordinate of the fused features from a view drawn at random.

    The shared encoder is its docking layer. Prediction uses the expectation of the draw, which gives the
    mean of the sampled logits and keeps a row's result repeatable.
    """

    name, title = "embracenet", "EmbraceNet"
    citation = Citation(
        "Choi and Lee",
        "EmbraceNet: A robust deep learning architecture for multimodal classification",
        "Information Fusion",
        2019,
    )
    fidelity = Fidelity.PAPER
    paper = {"hidden": 256, "dropout": 0.0}

    hidden = Setting(128, low=1)
    view_dropout = Setting(False)  # in half of the batches, every row keeps a single view

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.head = Linear(self.hidden, task.classes)

    def augment(self, batch: Batch) -> Batch:
        if not self.view_dropout:
            return batch
        scores = (torch.rand(batch.present.shape, device=batch.present.device) + 1) * batch.present
        single = torch.rand((), device=scores.device) < 0.5
        return batch._replace(present=torch.where(single, scores == scores.amax(0), batch.present))

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        docked = stack_views(features)
        fused = (
            embrace(docked, batch.present)
            if self.training
            else weighted_sum(docked, equal_weights(batch.present))
        )
        return Output(log_softmax(self.head(fused)), embeddings=features)


def embrace(docked: Tensor, present: Tensor) -> Tensor:
    """(V, B, width) to (B, width), each coordinate from one of the row's views, all equally likely."""
    position = (present.cumsum(0) * present).to(docked.dtype)  # from 1 among the views present, else 0
    drawn = (uniform_like(docked[0]) * present.sum(0)[:, None]).floor() + 1
    return (docked.mT * (drawn.mT == position[:, None])).sum(0).mT
