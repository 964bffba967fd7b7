from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from viewbench.methods import Batch, Citation, Output, Task
from viewbench.methods.evidential.tmc import Tmc
from viewbench.methods.parts.dirichlet import dempster
from viewbench.methods.parts.evidential import opinion
from viewbench.methods.parts.layers import Linear, join, stack_views


class Etmc(Tmc):
    """TMC with one more opinion, from a pseudo-view of all the features."""

    name, title = "etmc", "ETMC"
    citation = Citation(
        "Han and Zhang and Fu and Zhou",
        "Trusted Multi-View Classification with Dynamic Evidential Fusion",
        "IEEE TPAMI",
        2023,
    )
    # The release covers images only, so `paper` stays TMC's recipe for feature vectors.

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.pseudo_head = Linear(sum(self.feature_widths), task.classes)

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        logits = self.heads(features)
        pseudo_logits = self.pseudo_head(join(features, -1) if self.hidden else torch.cat(features, -1))
        evidence = softplus(stack_views([*logits, pseudo_logits]).mT).mT * _with_pseudo_view(batch)[..., None]
        output = opinion(dempster(evidence), evidence[:-1])
        output.extras["evidence"] = evidence
        output.embeddings = features if self.hidden else logits
        return output

    def loss(self, output: Output, batch: Batch) -> Tensor:
        # ETMC counts epochs from 0, where TMC counts from 1.
        return super().loss(output, batch._replace(present=_with_pseudo_view(batch), epoch=batch.epoch - 1))


def _with_pseudo_view(batch: Batch) -> Tensor:
    """(V + 1, B): the pseudo-view needs every input, so it is present in complete rows only."""
    return torch.cat([batch.present, batch.present.all(0, keepdim=True)])
