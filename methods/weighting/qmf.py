from typing import Any

import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Dial, Fidelity, LateFusion, Output, Range, Task, TrainingSet
from viewbench.methods.parts.layers import log_softmax
from viewbench.methods.parts.losses import nll
from viewbench.methods.parts.views import mean_over_rows, weighted_sum


class Qmf(LateFusion):
    """Weights each view by the energy of its logits, which is trained to be low on rows that it finds hard.

    This is the released text-and-image variant, with its sums taken over any number of views.
    """

    name, title = "qmf", "QMF"
    citation = Citation(
        "Zhang and others", "Provable Dynamic Fusion for Low-Quality Multimodal Data", "ICML", 2023
    )
    fidelity = Fidelity.PAPER
    training_only = ("history", "has_view")

    lambda_rank = Dial(1.0, search=Range(0.1, 1.0, log=True))

    history: Tensor  # (V, n): each view's cross-entropy on each training row, summed over the epochs
    has_view: Tensor  # (V, n)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.register_buffer("history", torch.zeros(task.views, task.rows))
        self.register_buffer("has_view", torch.ones(task.views, task.rows, dtype=torch.bool))

    def prepare(self, rows: TrainingSet) -> None:
        self.has_view = torch.cat([block.present for block in rows.blocks()], 1)

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        confidence = 0.1 * logits.mT.logsumexp(-2) * batch.present  # neither normalised nor always positive
        fused = weighted_sum(logits, confidence.detach())
        return Output(log_softmax(fused), log_softmax(logits), view_weights=confidence)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        assert output.view_weights is not None
        losses = nll(output.view_log_probs, batch.labels) * batch.present
        ranking = ranking_loss(output.view_weights, self.difficulty(losses.detach(), batch), batch.present)
        per_view = mean_over_rows(losses, batch.present) + self.lambda_rank * ranking
        return nll(output.log_probs, batch.labels).mean() + per_view.sum()

    def difficulty(self, losses: Tensor, batch: Batch) -> Tensor:
        """Add losses (V, B) to the history, and return these rows' totals, min-max scaled over all rows."""
        rows = batch.rows.expand_as(losses)
        self.history.copy_(self.history.scatter_add(1, rows, losses))
        high = self.history.amax(1, keepdim=True)
        low = self.history.where(self.has_view, high).amin(1, keepdim=True)
        return (self.history.gather(1, rows) - low) / (high - low).clamp_min(1e-12)


def ranking_loss(confidence: Tensor, difficulty: Tensor, present: Tensor) -> Tensor:
    """(V, B) to (V,): how far the harder of two successive rows is the more confident, beyond their gap."""
    harder = difficulty - difficulty.roll(-1, 1)
    excess = harder.sign() * (confidence - confidence.roll(-1, 1)) - harder.abs()
    return mean_over_rows(excess.relu(), present & present.roll(-1, 1))
