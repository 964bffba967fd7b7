from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from viewbench.methods import Batch, Citation, Dial, Fidelity, Network, Output, Setting, Task
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.layers import BatchNorm, Linear, dropout, log_softmax, stack_views
from viewbench.methods.parts.vectors import inverse_length, unit
from viewbench.methods.parts.views import softmax_over_views, weighted_sum

MOST_CONCENTRATED = 1e6  # the release has no bound, and can overflow


class Pml(Network):
    """Gives each view a direction and a concentration on a sphere, and trusts the concentrated views."""

    name, title = "pml", "PML"
    citation = Citation(
        "Hu and Qin and Gou and Li and Yang and Peng",
        "Probabilistic Multimodal Learning with von Mises-Fisher Distributions",
        "IJCAI",
        2025,
    )
    fidelity = Fidelity.OFFICIAL_CODE
    paper = {
        **LINEAR_HEADS,
        **{"deep": True, "width": 1024, "dropout": 0.5, "tracking": 1e-4},
        **{"lr": 1e-4, "schedule": "steps", "weight_decay": 1e-4, "clip_norm": 5.0},
        **{"batch_size": 32, "epochs": 200},
    }

    width = Setting(128, low=2)  # of the sphere
    deep = Setting(False)  # the published trunk and heads, in place of linear heads
    tracking = Dial(0.05, high=1)  # how fast a view's ceiling follows its largest concentration in a batch

    ceiling: Tensor  # (V,)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.branches = nn.ModuleList(_Branch(each, self.width, self.deep) for each in self.feature_widths)
        prototypes = nn.init.orthogonal_(torch.empty(task.classes, task.views * self.width))
        self.prototypes = nn.Parameter(torch.stack(prototypes.split(self.width, 1)))  # (V, K, width)
        self.register_buffer("ceiling", torch.full((task.views,), 20.0))

    def forward(self, batch: Batch) -> Output:
        inputs = zip(self.branches, self.encode(batch), batch.present, strict=True)
        directions, spreads = zip(*(branch(x, has, self.dropout) for branch, x, has in inputs), strict=True)
        concentration = 1 / (softplus(torch.stack(spreads)) + 1 / MOST_CONCENTRATED)
        output = self.fuse(stack_views(directions), concentration, batch.present)
        output.embeddings = [unit(x) for x in directions]
        return output

    def fuse(self, directions: Tensor, concentration: Tensor, present: Tensor) -> Output:
        """directions: (V, B, width), of any length; concentration: (V, B)."""
        cosines = (unit(self.prototypes) @ directions.mT).mT * inverse_length(directions)  # (V, B, K)
        concentration = self._within_ceiling(concentration * present)
        view_log_probs = log_softmax(cosines * concentration[..., None])
        weights = concentration / concentration.sum(0)
        if not self.training:
            consensus = (view_log_probs.exp() * self._pool(cosines, concentration, weights, present)).sum(-1)
            weights = (weights + softmax_over_views(consensus, present)) / 2
        log_probs = self._pool(cosines, concentration, weights, present)
        uncertainty = 1 - _negentropy(log_probs).exp()
        return Output(
            log_probs, view_log_probs, weights, uncertainty, signals={"concentration": concentration}
        )

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        assert output.view_weights is not None
        target = softmax_over_views(_negentropy(output.view_log_probs.detach()), batch.present)
        return super().loss(output, batch) + (output.view_weights - target).abs().sum(0).mean()

    def _within_ceiling(self, concentration: Tensor) -> Tensor:
        """Training learns how concentrated a view gets. Prediction distrusts one that goes beyond that."""
        if self.training:
            largest = concentration.detach().amax(1)  # zero if no row has the view
            self.ceiling += self.tracking * (largest - self.ceiling) * (largest > 0)
            return concentration
        ceiling = self.ceiling[:, None]
        return concentration.where(concentration <= ceiling, (1.5 * ceiling - concentration).clamp_min(1e-5))

    @staticmethod
    def _pool(cosines: Tensor, concentration: Tensor, weights: Tensor, present: Tensor) -> Tensor:
        """(B, K): the class of the weighted directions laid end to end, at their mean concentration."""
        views = present.sum(0).to(weights.dtype)
        length = (views * weights.detach().square().sum(0)).sqrt()
        return log_softmax(weighted_sum(cosines, weights * concentration.sum(0) / (views * length)))


class _Branch(nn.Module):
    """One view's features to its direction (B, width) and its spread (B,)."""

    def __init__(self, features: int, width: int, deep: bool) -> None:
        super().__init__()
        self.trunk = _Blocks(features, width) if deep else None
        self.necks = nn.ModuleList(_Blocks(width, width) for _ in range(2 * deep))
        self.direction, self.spread = (Linear(width if deep else features, out) for out in (width, 1))

    def forward(self, x: Tensor, present: Tensor, rate: Tensor) -> tuple[Tensor, Tensor]:
        first = second = x
        if self.trunk is not None:
            shared = self.trunk(x, present)
            first, second = (neck(shared, present, rate) for neck in self.necks)
        return self.direction(first), self.spread(second)[:, 0]


class _Blocks(nn.Module):
    """Two of: linear, batch normalisation, ReLU. Any dropout goes between them."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.first, self.second = Linear(features, width, bias=False), Linear(width, width, bias=False)
        self.first_norm, self.second_norm = BatchNorm(width), BatchNorm(width)

    def forward(self, x: Tensor, present: Tensor, rate: Tensor | None = None) -> Tensor:
        x = self.first_norm(self.first(x), present).relu()
        if rate is not None:
            x = dropout(x, rate, self.training)
        return self.second_norm(self.second(x), present).relu()


def _negentropy(log_probs: Tensor) -> Tensor:
    return (log_probs.exp() * log_probs).sum(-1)
