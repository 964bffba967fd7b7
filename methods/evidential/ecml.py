import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Dial, Fidelity, Output, Range, Setting
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.dirichlet import probabilities, uncertainty
from viewbench.methods.parts.evidential import Evidential
from viewbench.methods.parts.views import equal_weights, pair_differences, pairs, weighted_sum


class Ecml(Evidential):
    """Averages the views' evidence, and penalises confident views that conflict."""

    name, title = "ecml", "ECML"
    citation = Citation(
        "Xu and Si and Guan and Zhao and Wu and Gao", "Reliable Conflictive Multi-View Learning", "AAAI", 2024
    )
    fidelity = Fidelity.OFFICIAL_CODE
    paper = {**LINEAR_HEADS, "lr": 3e-3}
    ablations = {"Fusion rule": {"fold": {"rule": "fold"}, "mean": {"rule": "mean"}}}

    rule = Setting("fold", choices=("fold", "mean"))  # as released, or free of the views' order
    gamma = Dial(1.0, search=Range(0.0, 2.0))  # weight of the conflict loss

    def combine(self, evidence: Tensor, batch: Batch) -> Tensor:
        weights = fold_weights if self.rule == "fold" else equal_weights
        return weighted_sum(evidence, weights(batch.present, evidence.dtype))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        fit = super().loss(output, batch) / (self.task.views + 1)
        return fit + self.gamma * conflict(output.extras["evidence"], batch.present).mean()


def fold_weights(present: Tensor, dtype: torch.dtype) -> Tensor:
    """(V, B): what averaging the views two at a time, in order, amounts to. The last one gets a half."""
    position = present.cumsum(0)  # from 1, among the views present
    halvings = position[-1] - position + (position > 1)
    return 0.5 ** halvings.to(dtype) * present


def conflict(evidence: Tensor, present: Tensor) -> Tensor:
    """(B,): Σ ½‖p_v − p_w‖₁ (1 − u_v)(1 − u_w) over ordered pairs, divided by V − 1."""
    distance = pair_differences(probabilities(evidence)).abs().sum(-1)  # each pair once, so no ½
    first, second = pairs(1 - uncertainty(evidence))  # zero for a missing view
    return (distance * first * second).sum(0) / (present.sum(0) - 1).clamp_min(1)
