"""TMC, ECML and CARG trained as research code trains them, for viewbench's speed to be measured against.

One model at a time, a DataLoader that collates row by row, Python loops over the views, Dempster's rule
through a K × K table, and PyTorch's own gamma functions. Linear heads, batch 200, Adam.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, softplus
from torch.utils.data import DataLoader

from viewbench import Dataset

Loss = Callable[[list[Tensor], Tensor, int], Tensor]


def opinion_loss(alpha: Tensor, labels: Tensor, epoch: int) -> Tensor:
    target = one_hot(labels, alpha.shape[1])
    expected = (target * (torch.digamma(alpha.sum(1, True)) - torch.digamma(alpha))).sum(1)
    misleading = (alpha - 1) * (1 - target) + 1
    strength = misleading.sum(1)
    normaliser = (
        torch.lgamma(strength) - torch.lgamma(misleading).sum(1) - np.log(range(1, alpha.shape[1])).sum()
    )
    tilt = (misleading - 1) * (torch.digamma(misleading) - torch.digamma(strength)[:, None])
    return (expected + min(1, epoch / 50) * (normaliser + tilt.sum(1))).mean()


def dempster(first: Tensor, second: Tensor) -> Tensor:
    classes = first.shape[1]
    (b1, u1), (b2, u2) = (((a - 1) / a.sum(1, True), classes / a.sum(1, True)) for a in (first, second))
    table = torch.bmm(b1[:, :, None], b2[:, None])
    kept = (1 - table.sum((1, 2)) + table.diagonal(0, 1, 2).sum(1))[:, None]
    belief, doubt = (b1 * b2 + b1 * u2 + b2 * u1) / kept, u1 * u2 / kept
    return belief * classes / doubt + 1


def tmc(logits: list[Tensor], labels: Tensor, epoch: int) -> Tensor:
    alphas = [softplus(each) + 1 for each in logits]
    return torch.stack(
        [opinion_loss(each, labels, epoch) for each in [*alphas, reduce(dempster, alphas)]]
    ).sum()


def ecml(logits: list[Tensor], labels: Tensor, epoch: int) -> Tensor:
    alphas = [softplus(each) + 1 for each in logits]
    fused = reduce(lambda first, second: (first + second) / 2, alphas)
    loss = torch.stack([opinion_loss(each, labels, epoch) for each in [*alphas, fused]]).mean()
    strengths = torch.stack(alphas).sum(2)
    probs, certainty = torch.stack(alphas) / strengths[..., None], 1 - fused.shape[1] / strengths
    for view in range(len(alphas)):
        conflict = (probs - probs[view]).abs().sum(2) / 2 * certainty * certainty[view]
        loss = loss + conflict.sum(0).mean() / (len(alphas) - 1)
    return loss


def carg(logits: list[Tensor], labels: Tensor, epoch: int) -> Tensor:
    probs = [each.softmax(1) + 1e-8 for each in logits]
    confidence, scores = torch.stack([p.amax(1) for p in probs]), []
    for view, p in enumerate(probs):
        q = torch.stack([other for other in probs if other is not p]).mean(0)
        mixture = (p + q) / 2
        uniqueness = 0.5 * (p * (p / mixture).log() + q * (q / mixture).log()).sum(1)
        scores.append((confidence[view] * (p * q).sum(1)).log() + 2 * (uniqueness - 0.02).clamp_min(0))
    weights = torch.stack(scores).softmax(0)
    loss = cross_entropy((weights[..., None] * torch.stack(logits)).sum(0), labels)
    loss = loss + 0.6 * torch.stack([cross_entropy(each, labels) for each in logits]).mean()
    return loss + (weights - confidence / confidence.sum(0)).mean(1).square().mean()


METHODS: dict[str, tuple[Loss, float]] = {"tmc": (tmc, 3e-4), "ecml": (ecml, 3e-3), "carg": (carg, 5e-3)}


class Rows(torch.utils.data.Dataset[tuple[Sequence[np.ndarray], int]]):
    """Four fifths of the rows, min-max scaled."""

    def __init__(self, data: Dataset) -> None:
        kept = np.random.default_rng(0).permutation(len(data))[: len(data) * 4 // 5]
        views = [(x[kept] - x.min(0)) / np.ptp(x, 0).clip(1e-12) for x in data.views.values()]
        self.rows = [([x[at] for x in views], int(data.labels[row])) for at, row in enumerate(kept)]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Sequence[np.ndarray], int]:
        return self.rows[index]


def seconds_per_epoch(method: str, data: Dataset, epochs: int, device: str = "cpu") -> float:
    """The median over `epochs`, for one model."""
    loss, rate = METHODS[method]
    heads = nn.ModuleList(nn.Linear(width, len(data.classes)) for width in data.widths).to(device)
    adam = torch.optim.Adam(heads.parameters(), rate, weight_decay=1e-5)
    loader, seconds = DataLoader(Rows(data), 200, shuffle=True), []
    for epoch in range(epochs):
        started = time.perf_counter()
        for views, labels in loader:
            adam.zero_grad()
            logits = [head(x.to(device)) for head, x in zip(heads, views, strict=True)]
            loss(logits, labels.to(device), epoch + 1).backward()
            adam.step()
        if device != "cpu":
            torch.cuda.synchronize(device)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)
