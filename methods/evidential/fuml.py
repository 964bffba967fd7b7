import math
from typing import Any

from torch import Tensor, nn

from viewbench.methods import Batch, Citation, Fidelity, LateFusion, Output, Setting, Task
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.layers import Linear, dropout, join, log_softmax
from viewbench.methods.parts.losses import at_label
from viewbench.methods.parts.vectors import unit
from viewbench.methods.parts.views import mean_over_rows, softmax_over_views, weighted_sum

FLOOR = 1e-7  # under every logarithm


class Fuml(LateFusion):
    """Averages the views' fuzzy memberships, favouring views that are certain and agree with the others."""

    name, title = "fuml", "FUML"
    citation = Citation(
        "Duan and Sun and Peng and Duan and Peng and Hu",
        "Deep Fuzzy Multi-view Learning for Reliable Classification",
        "ICML",
        2025,
    )
    fidelity = Fidelity.OFFICIAL_CODE
    paper = {**LINEAR_HEADS, "depth": 2, "head_start": 0, "dropout": 0.1, "lr": 1e-3, "batch_size": 100}

    depth = Setting(0)  # further hidden layers, each as wide as its input
    head_start = Setting(1.0)  # added to the initial logits, since one below zero can never recover

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.layers = nn.ModuleList(
            nn.ModuleList(Linear(width, width) for width in self.feature_widths) for _ in range(self.depth)
        )
        for head in self.heads:
            head.get_parameter("bias").data += self.head_start

    def encode(self, batch: Batch) -> list[Tensor]:
        features = super().encode(batch)
        for per_view in self.layers:
            features = [
                dropout(layer(x).relu(), self.dropout, self.training)
                for layer, x in zip(per_view.children(), features, strict=True)
            ]
        return features

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        labels = batch.labels if self.training else None
        members = membership(logits) * batch.present[..., None]
        own = credibility(members, labels)
        signals = {"uncertainty": fuzziness(own), "conflict": conflict(members, batch.present)}
        weights = softmax_over_views((1 - signals["uncertainty"]) * (1 - signals["conflict"]), batch.present)
        fused = credibility(weighted_sum(members, weights), labels)
        extras = {"fused": fused, "credibility": own}
        return Output(
            _one_class(fused), _one_class(own), weights, fuzziness(fused), signals=signals, extras=extras
        )

    def loss(self, output: Output, batch: Batch) -> Tensor:
        both = join([output.extras["fused"][None], output.extras["credibility"]], 0)
        right = at_label(both, batch.labels)
        losses = _log(1 - right) - _log(right) - _log(1 - both).sum(-1)  # binary cross-entropy, (V + 1, B)
        return losses[0].mean() + mean_over_rows(losses[1:], batch.present).sum()


def membership(logits: Tensor) -> Tensor:
    """(..., B, K): the positive part of the logits over their 3-norm."""
    cubes = (logits * logits * logits.abs()).sum(-1, keepdim=True)
    return logits.relu() * (cubes + 1e-18) ** (-1 / 3)


def credibility(members: Tensor, labels: Tensor | None) -> Tensor:
    """(..., B, K): (m + 1 − its rival's m) / 2.

    The leader's rival is the best of the rest, and it is the rival of all the rest. The label leads in
    training, and the largest membership otherwise.
    """
    columns = members.mT
    leader = columns.argmax(-2) if labels is None else labels
    index = leader.unsqueeze(-2).expand_as(columns[..., :1, :])
    lead, runner_up = columns.gather(-2, index), columns.scatter(-2, index, 0).amax(-2, keepdim=True)
    return ((columns + (1 - lead)).scatter(-2, index, lead + 1 - runner_up) / 2).mT


def fuzziness(credible: Tensor) -> Tensor:
    """(..., B): the classes' mean binary entropy, in bits."""
    return (credible * _log(credible) + (1 - credible) * _log(1 - credible)).mean(-1) / -math.log(2)


def conflict(members: Tensor, present: Tensor) -> Tensor:
    """(V, B): Σ (1 − cosine) of a view with all the views, divided by V − 1."""
    columns, views = unit(members).mT, present.sum(0)
    return (views - (columns * columns.sum(0)).sum(1)) / (views - 1).clamp_min(1)


def _one_class(credible: Tensor) -> Tensor:
    """Log-probabilities: credibilities are trained as independent chances, and exactly one comes true."""
    return log_softmax(_log(credible) - _log(1 - credible))


def _log(x: Tensor) -> Tensor:
    return x.clamp_min(FLOOR).log()
