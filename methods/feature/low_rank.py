import operator
from functools import reduce
from typing import Any

import torch
from torch import nn

from viewbench.methods import Batch, Citation, Fidelity, Network, Output, Setting, Task
from viewbench.methods.parts.layers import PerView, log_softmax


class LowRank(Network):
    """Classifies the outer product of the views' features, with a weight tensor of low rank.

    Each view's features gain a constant 1, so the product holds every subset of the views. A missing view's
    features are zero, which leaves the terms among the others.
    """

    name, title = "low_rank", "Low-rank fusion"
    citation = Citation(
        "Liu and others", "Efficient Low-rank Multimodal Fusion with Modality-Specific Factors", "ACL", 2018
    )
    fidelity = Fidelity.PAPER

    rank = Setting(4, low=1, search=(1, 4, 8, 16))

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.factors = PerView(self.feature_widths, self.rank * task.classes)
        for name, parameter in self.factors.named_parameters():
            if name.endswith("bias"):  # it meets the constant; a product of small factors would vanish
                nn.init.ones_(parameter)
            else:
                nn.init.xavier_normal_(parameter.view(self.rank, -1, task.classes))
        self.rank_weights = nn.Parameter(nn.init.xavier_normal_(torch.empty(self.rank, 1)))
        self.bias = nn.Parameter(torch.zeros(task.classes))

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        # A product of unbounded factors explodes in training, so each view's features get a norm below 1.
        bounded = [
            h.tanh() * (has[:, None] / h.shape[1] ** 0.5)
            for h, has in zip(features, batch.present, strict=True)
        ]
        product = reduce(operator.mul, self.factors(bounded)).mT.unflatten(0, (self.rank, -1))  # (rank, K, B)
        logits = (product * self.rank_weights[..., None]).sum(0).mT + self.bias
        return Output(log_softmax(logits), embeddings=features if self.hidden else ())
