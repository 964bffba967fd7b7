import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from viewbench.methods import Batch, Citation, Dial, Fidelity, Output, Range, Setting, Task, TrainingSet
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.evidential import Evidential, opinion
from viewbench.methods.parts.layers import stack_views
from viewbench.methods.parts.row_graph import RowGraph, StoredGraph
from viewbench.methods.parts.vectors import unit
from viewbench.methods.parts.views import weighted_sum


class Tuned(Evidential):
    """Adds evidence from a graph of neighbouring rows, and weights the views by how alike they are.

    Training links the rows of a batch, as released. Prediction links each row to a stored batch of training
    rows instead, and takes the views' likeness from the training rows.
    """

    name, title = "tuned", "TUNED"
    citation = Citation(
        "Huang and others",
        "Trusted Unified Feature-Neighborhood Dynamics for Multi-View Classification",
        "AAAI",
        2025,
    )
    fidelity = Fidelity.OFFICIAL_CODE
    paper = {**LINEAR_HEADS, "lr": 3e-3, "batch_size": 64}

    neighbours = Setting(20, low=1)  # of a row in its batch, itself included
    threshold = Dial(0.7, high=1)  # a pair of views less alike than this share of the best counts as 0
    gamma = Dial(1.0, search=Range(0.0, 2.0))  # weight of the regulariser

    likeness: Tensor  # (V, V), over the training rows

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.convolutions = nn.ModuleList(_Convolution(width, task.classes) for width in self.feature_widths)
        self.noise_mean = nn.Parameter(torch.zeros(task.classes, 1))
        self.noise_spread = nn.Parameter(torch.ones(task.classes, 1))
        self.noise_share = nn.Parameter(torch.zeros(task.views, 1, 1))  # a logit
        self.stored = StoredGraph()
        self.register_buffer("likeness", torch.zeros(task.views, task.views))

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        logits = self.heads(features)
        values, first_bias, second_bias = self._graph_terms(features)
        if self.training:
            graph = RowGraph.of(batch.views, batch.present, self.neighbours)
            linked = graph.spread(graph.spread(values) + first_bias)
        else:
            linked = self.stored.spread_twice(batch, values, first_bias, self.neighbours)
        raw = softplus(stack_views(logits).mT) + softplus((linked + second_bias).mT)  # (V, K, B)
        evidence = self._with_noise(raw, batch).mT * batch.present[..., None]
        output = opinion(self.combine(evidence, batch), evidence)
        output.embeddings = features if self.hidden else logits
        return output

    def combine(self, evidence: Tensor, batch: Batch) -> Tensor:
        alike = mean_cosines([(evidence, batch.present)]) if self.training else self.likeness
        return weighted_sum(evidence, view_weights(pruned(alike, self.threshold), batch.present))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        fit = super().loss(output, batch) / (self.task.views + 1)
        return fit + self.gamma * regulariser(output.extras["evidence"], batch.present)

    def finish(self, rows: TrainingSet) -> None:
        sample = rows.take(torch.randperm(rows.size)[: self.batch_size - 1])
        values, first_bias, _ = self._graph_terms(self.encode(sample))
        self.stored.keep(sample, values, first_bias, self.neighbours)
        self.likeness = mean_cosines((self(each).extras["evidence"], each.present) for each in rows.blocks())

    def matrices(self) -> dict[str, Tensor]:
        return {"likeness": self.likeness}

    def _graph_terms(self, features: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The views' `_Convolution` terms, stacked: (V, B, K), (V, 1, K) and (V, 1, K)."""
        terms = [convolution(x) for convolution, x in zip(self.convolutions, features, strict=True)]
        values, first_bias, second_bias = map(stack_views, zip(*terms, strict=True))
        return values, first_bias, second_bias

    def _with_noise(self, raw: Tensor, batch: Batch) -> Tensor:
        """(V, K, B) mixed with learned noise, which grows through training and is absent in prediction."""
        share = self.noise_share.sigmoid()
        if not self.training:
            return (1 - share) * raw
        noise = self.noise_mean + self.noise_spread * torch.randn(
            raw.shape, dtype=raw.dtype, device=raw.device
        )
        return (share * batch.progress * noise + (1 - share) * raw).relu()  # the release lets it go negative


class _Convolution(nn.Module):
    """The weights of Â(Â X W₁ + b₁) W₂ + b₂. It is linear, so only K columns need cross the graph."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, classes)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """X W₁ W₂, b₁ W₂ and b₂."""
        outer = self.second.weight
        return (outer @ self.first.weight @ x.mT).mT, (outer @ self.first.bias)[None], self.second.bias[None]


def mean_cosines(blocks: Iterable[tuple[Tensor, Tensor]]) -> Tensor:
    """(V, V) from blocks of evidence and presence: two views' mean cosine, over the rows that have both."""
    sums = []
    for evidence, present in blocks:
        directions, has = unit(evidence.detach()).mT.flatten(1), present.to(evidence.dtype)
        sums.append(torch.stack([directions @ directions.mT, has @ has.mT]))
    total, count = torch.stack(sums).sum(0)
    return total / count.clamp_min(1)


def pruned(likeness: Tensor, threshold: Tensor) -> Tensor:
    """(V, V): the pairs i < j that come near the most alike pair, and zero elsewhere."""
    edges = likeness.triu(1)
    return edges * (edges > threshold * edges.amax())


def view_weights(edges: Tensor, present: Tensor) -> Tensor:
    """(V, B): each view pairs with the later ones by a softmax of `edges`, and a pair's share goes to both.

    The weights of V views total (V − 1)/V. A lone view gets a half, as two do together.
    """
    odds = edges.exp().triu(1)[..., None] * (present[:, None] & present)  # (V, V, B)
    shares, views = odds / odds.sum(1, keepdim=True).clamp_min(1), present.sum(0)
    return (shares.sum(0) + shares.sum(1) + (present & (views == 1))) / (2 * views)


def regulariser(evidence: Tensor, present: Tensor) -> Tensor:
    """Rewards likeness, though with no gradient, as released; and evidence that is steady and large."""
    views, columns, rows = len(evidence), evidence.mT, present.sum(1)
    likeness = mean_cosines([(evidence, present)]).triu(1).sum() / max(math.comb(views, 2), 1)
    squares, sums = (columns * columns).sum(-1), columns.sum(-1)  # (V, K)
    variance = (squares - sums * sums / rows.clamp_min(1)[:, None]).mean(1) / (rows - 1).clamp_min(1)
    return 0.01 * variance.mean() - 1e-4 * (squares.sum(1) + 1e-12).sqrt().sum() - likeness
