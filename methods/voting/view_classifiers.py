from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from viewbench.methods import Batch, Citation, Fidelity, LateFusion, Method, Output, Setting, Task
from viewbench.methods.parts.layers import BatchNorm, Linear, PerView, log_softmax
from viewbench.methods.parts.losses import view_nll
from viewbench.methods.parts.views import equal_weights


class ViewClassifiers(LateFusion):
    """One classifier per view, each trained on its own loss. The voting rules read out this one fit."""

    citation = Citation(
        "Liang and Guo and Qian and Ding and Zhang",
        "Evolutionary Deep Fusion Method and Its Application in Chemical Structure Recognition",
        "IEEE TEVC",
        2021,
    )
    fidelity = Fidelity.PAPER
    paper = {"network": "edf", "hidden": 0, "optimizer": "adam", "lr": 1e-3, "weight_decay": 0.0}
    paper |= {"schedule": "constant", "batch_size": 64}

    network = Setting("shared", choices=("shared", "edf"))  # "edf" adds the cited paper's block to each view

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.blocks = nn.ModuleList(map(EdfBlock, self.feature_widths) if self.network == "edf" else [])
        if self.blocks:
            self.heads = PerView([EdfBlock.WIDTH] * task.views, task.classes)

    @classmethod
    def trained_as(cls) -> type[Method]:
        """`is_readout` is not inherited, since a subclass may change how the classifiers learn."""
        return ViewClassifiers if vars(cls).get("is_readout") else cls

    def encode(self, batch: Batch) -> list[Tensor]:
        features = super().encode(batch)
        if not self.blocks:
            return features
        return [block(h, has) for block, h, has in zip(self.blocks, features, batch.present, strict=True)]

    def votes(self, view_log_probs: Tensor, present: Tensor) -> Tensor:
        """(V, B): each view's share of the row's probabilities."""
        return equal_weights(present)

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        view_log_probs = log_softmax(logits)
        votes = self.votes(view_log_probs, batch.present)
        return Output((view_log_probs + votes.log()[..., None]).logsumexp(0), view_log_probs, votes)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        return view_nll(output.view_log_probs, batch).sum()


def winner_takes_all(scores: Tensor, present: Tensor) -> Tensor:
    """(V, B): the whole vote for the row's highest-scoring view, the first of them on a tie."""
    winner = scores.where(present, -torch.inf).argmax(0)
    return (torch.arange(len(present), device=winner.device)[:, None] == winner).float()


class EdfBlock(nn.Module):
    """Normalisation around one hidden layer, then a signed square root and unit length."""

    WIDTH = 128

    def __init__(self, width: int) -> None:
        super().__init__()
        self.before, self.linear, self.after = (
            BatchNorm(width),
            Linear(width, self.WIDTH),
            BatchNorm(self.WIDTH),
        )

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        h = self.after(self.linear(self.before(x, present)).relu(), present)
        return normalize(h.sign() * (h.abs() + 1e-10).sqrt(), dim=-1)
