"""Layers for stacks of small models.

Tensors have the usual shape (..., B, width), but these layers lay them out with the rows last in memory.
Sums and broadcasts over a few classes then run along long, contiguous lines, which processors vectorise.
Ordinary PyTorch layers and functions give the same results on them, only more slowly.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn


class Linear(nn.Linear):
    """`nn.Linear` with the rows last in memory."""

    def forward(self, x: Tensor) -> Tensor:
        columns = self.weight @ x.mT  # (..., width, B)
        return (columns if self.bias is None else columns + self.bias[:, None]).mT


class PerView(nn.ModuleList):
    """A separate linear layer for each view."""

    def __init__(self, widths: Sequence[int], out: int, bias: bool = True) -> None:
        super().__init__(Linear(width, out, bias) for width in widths)

    def forward(self, views: Sequence[Tensor]) -> list[Tensor]:
        return [layer(x) for layer, x in zip(self, views, strict=True)]


class BatchNorm(nn.Module):
    """Batch normalisation whose statistics ignore the rows that lack the view."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int, momentum: float = 0.1, eps: float = 1e-5) -> None:
        super().__init__()
        self.momentum, self.eps = momentum, eps
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.ones(width))

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """x: (B, width); present: (B,)."""
        if self.training:
            counted = x.new_ones(len(x)) if present is None else present.to(x.dtype)
            count = counted.sum()
            share = (counted / count.clamp_min(1))[:, None]
            mean = (x * share).sum(0)
            centred = x - mean
            half = (centred.detach() * share * centred).sum(
                0
            )  # has half the variance's gradient, for less work
            variance = 2 * half - half.detach()
            with torch.no_grad():
                rate = self.momentum * (count > 1)  # one row has no variance to learn from
                self.running_mean += rate * (mean - self.running_mean)
                self.running_var += rate * (variance * count / (count - 1).clamp_min(1) - self.running_var)
        else:
            centred, variance = x - self.running_mean, self.running_var
        return centred * (self.weight * (variance + self.eps).rsqrt()) + self.bias


@contextmanager
def recounting(network: nn.Module) -> Iterator[None]:
    """Within this, each `BatchNorm` of a trained network takes its statistics from the batch that it sees."""
    momenta = {norm: norm.momentum for norm in network.modules() if isinstance(norm, BatchNorm)}
    for norm in momenta:
        norm.train().momentum = 1
    yield
    for norm, momentum in momenta.items():
        norm.eval().momentum = momentum


def uniform_like(x: Tensor) -> Tensor:
    """Uniform noise for x (..., B, width). Comparing it with a probability is how a stacked model samples."""
    return torch.rand(x.mT.shape, dtype=x.dtype, device=x.device).mT


def dropout(x: Tensor, rate: Tensor | float, training: bool) -> Tensor:
    """Dropout whose rate may be a `Dial`."""
    if not training:
        return x
    kept = (
        uniform_like(x) - rate
    ).floor() + 1  # a comparison would give booleans, which are slow to multiply
    return x * (kept / (1 - rate))


def stack_views(tensors: Sequence[Tensor]) -> Tensor:
    """V of (B, width) as (V, B, width)."""
    return torch.stack([x.mT for x in tensors]).mT


def join(tensors: Sequence[Tensor], dim: int) -> Tensor:
    """`torch.cat` along the views (0) or the features (-1)."""
    return torch.cat([x.mT for x in tensors], -2 if dim == -1 else dim).mT


def log_softmax(logits: Tensor) -> Tensor:
    """Over the last axis of (..., B, K)."""
    return logits.mT.log_softmax(-2).mT
