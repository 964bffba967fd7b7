from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from viewbench.methods import Batch, Citation, Fidelity, LateFusion, Output, Setting, Task
from viewbench.methods.parts.layers import log_softmax, stack_views
from viewbench.methods.parts.losses import at_label, nll, view_nll
from viewbench.methods.parts.views import (
    distribution_uniformity,
    mean_over_rows,
    relative_calibration,
    softmax_over_views,
    weighted_sum,
)


class Pdf(LateFusion):
    """Weights each view by how likely it is predicted to be right, and the others to be wrong."""

    name, title = "pdf", "PDF"
    citation = Citation("Cao and Xia and Ding and Zhang and Hu", "Predictive Dynamic Fusion", "ICML", 2024)
    fidelity = Fidelity.PAPER

    hidden = Setting(128, low=1)  # on raw views, the confidence heads would grow with the width squared

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.confidence_heads = nn.ModuleList(ConfidenceHead(width) for width in self.feature_widths)

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        logits = stack_views(self.heads(features))
        view_log_probs = log_softmax(logits)
        scores = torch.stack([g(h.detach()) for g, h in zip(self.confidence_heads, features, strict=True)])
        weights = self.weigh(scores.detach(), view_log_probs, batch.present)
        fused = log_softmax(weighted_sum(logits, weights))
        signals = {"confidence": scores.sigmoid()}
        return Output(fused, view_log_probs, weights, embeddings=features, signals=signals)

    def weigh(self, scores: Tensor, view_log_probs: Tensor, present: Tensor) -> Tensor:
        """The views' weights (V, B), from the logits (V, B) of their confidence."""
        doubt = softplus(-scores).clamp_min(1e-7) * present  # −log of the confidence
        belief = scores.sigmoid() + (1 - doubt / doubt.sum(0))  # mono- plus holo-confidence
        if not self.training:
            belief = belief * relative_calibration(distribution_uniformity(view_log_probs.exp()), present)
        return softmax_over_views(belief, present)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        truth = at_label(output.view_log_probs, batch.labels).detach().exp()
        error = mean_over_rows((output.signals["confidence"] - truth).abs(), batch.present)
        per_view = view_nll(output.view_log_probs, batch) + error
        return nll(output.log_probs, batch.labels).mean() + per_view.sum()


class ConfidenceHead(nn.Module):
    """Three linear layers with nothing between them, as released."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.last = nn.Linear(width, 1)

    def forward(self, features: Tensor) -> Tensor:
        """(B, width) to (B,). Multiplying the layers out first gives the same for a B-th of the work."""
        weight: Tensor = self.last.weight
        bias: Tensor = self.last.bias
        for layer in (self.second, self.first):
            weight, bias = weight @ layer.weight, bias + weight @ layer.bias
        return (weight @ features.mT)[0] + bias
