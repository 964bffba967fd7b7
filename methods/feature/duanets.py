import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from viewbench.methods import (
    Batch,
    Citation,
    Fidelity,
    Method,
    Output,
    Range,
    Setting,
    Solver,
    Task,
    TrainingSet,
)
from viewbench.methods.parts.views import softmax_over_views
from viewbench.methods.parts.votes import NearestVote

LEAST_VARIANCE = 3e-4  # on a row that is fitted exactly, the loss would fall without end
MAX_STARTS = 1024  # training codes from which a new row's may start
FIRST_STEP = 0.3  # of a new row's code, in standard deviations of the training codes


class DuaNets(Solver):
    """Learns, without labels, a code per row that explains every view and its noise; the nearest codes vote.

    There is no encoder. A new row's code is optimised on its own, against the frozen decoders. Its noise is
    taken from its own error: the noise networks know only the far smaller errors of the training rows.
    """

    name, title = "duanets", "DUA-Nets"
    citation = Citation(
        "Geng and Han and Zhang and Hu", "Uncertainty-Aware Multi-View Representation Learning", "AAAI", 2021
    )
    fidelity = Fidelity.RECONSTRUCTION
    paper = {"scaling": "minmax", "hidden": 512, "depth": 2, "epochs": 300}
    training_only = ("noises",)

    latent = Setting(20, low=1, search=(20, 50, 100))  # width of a code
    hidden = Setting(128, low=1)  # width of the last hidden layer; each one before it is twice as wide
    depth = Setting(1, low=1, high=4)
    lr = Setting(5e-3, search=Range(1e-3, 3e-2, log=True))
    batch_size = Setting(2000, low=3)
    epochs = Setting(100, low=1)  # the first two thirds ignore the noise
    encoding_steps = Setting(20)
    neighbours = Setting(1, low=1, search=(1, 3, 5, 7, 9))

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        widths = [self.latent, *(self.hidden * 2**level for level in reversed(range(self.depth)))]
        self.decoders = nn.ModuleList(Perceptron(widths, width) for width in task.widths)
        self.noises = nn.ModuleList(Perceptron(widths, 1) for _ in task.widths)  # each gives ln σ²
        self.vote = NearestVote(self.neighbours, task.classes)

    def fit(self, rows: TrainingSet) -> None:
        data = rows.whole()
        codes = nn.Parameter(0.01 * torch.randn(rows.size, self.latent).to(data.labels.device))
        adam = torch.optim.Adam([codes, *self.parameters()], self.lr, fused=True)
        warm_up = 2 * self.epochs // 3
        for epoch in range(self.epochs):
            if epoch >= warm_up:
                adam.param_groups[0]["lr"] = self.lr / 5 * 0.9 ** ((epoch - warm_up) // 20)
            for chosen in torch.randperm(rows.size).tensor_split(math.ceil(rows.size / self.batch_size)):
                losses = self.losses(codes[chosen], [x[chosen] for x in data.views], epoch >= warm_up)
                (losses * data.present[:, chosen]).sum(0).mean().backward()
                adam.step()
                adam.zero_grad()
        self.vote.fit(codes.detach(), data.labels)

    def losses(self, codes: Tensor, views: Sequence[Tensor], with_noise: bool) -> Tensor:
        """(V, B): the Gaussian negative log-likelihood per feature."""
        errors = torch.stack(
            [_squared_norm(f(codes) - x) / x.shape[1] for f, x in zip(self.decoders, views, strict=True)]
        )
        if not with_noise:
            return errors / 2
        log_variances = torch.stack([g(codes)[:, 0] for g in self.noises]).clamp_min(math.log(LEAST_VARIANCE))
        return (errors * (-log_variances).exp() + log_variances) / 2

    def forward(self, batch: Batch) -> Output:
        views = [Observed(*each) for each in zip(self.decoders, batch.views, batch.present, strict=True)]
        codes = self.encode(views)
        log_variances = torch.stack([view.log_variance(codes) for view in views])
        weights = softmax_over_views(-log_variances, batch.present)
        return Output(self.vote(codes), view_weights=weights, signals={"noise": (log_variances / 2).exp()})

    def encode(self, views: Sequence["Observed"]) -> Tensor:
        """(B, latent): each row's likeliest code, refined from the training code that explains it best.

        Adam treats every number apart, so rows never meet; in double precision, nor do their roundings.
        """
        starts = self.vote.points[:: math.ceil(len(self.vote.points) / MAX_STARTS)]
        best = torch.stack([view.log_variances(starts) for view in views]).sum(0).argmin(1)
        codes = nn.Parameter(starts[best])
        adam = torch.optim.Adam([codes], betas=(0.7, 0.99), fused=True)
        first_step = FIRST_STEP * float(starts.std())
        with torch.enable_grad():
            for step in range(self.encoding_steps):
                adam.param_groups[0]["lr"] = first_step * (1 - step / self.encoding_steps)
                torch.stack([view.log_variance(codes) for view in views]).sum().backward()
                adam.step()
                adam.zero_grad()
        return codes.detach()

    def count_parameters(self) -> tuple[int, int]:
        decoders, noises = Method.count_parameters(self)
        return decoders + self.vote.points.numel(), noises


class Perceptron(nn.Module):
    def __init__(self, widths: Sequence[int], out: int) -> None:
        super().__init__()
        self.body, self.head = nn.Sequential(), nn.Linear(widths[-1], out)
        for before, after in pairwise(widths):
            self.body.append(nn.Linear(before, after, bias=False))
            self.body.append(nn.BatchNorm1d(after, momentum=0.5))  # the codes move, so old batches mislead
            self.body.append(nn.ReLU(inplace=True))

    def forward(self, codes: Tensor) -> Tensor:
        return self.head(self.body(codes))


class Observed:
    """A frozen decoder and B new rows of its view. Trying a code costs the same however wide the view is.

    The head reaches a subspace no wider than its input, and the part of a row outside it is a constant.
    """

    def __init__(self, decoder: nn.Module, x: Tensor, present: Tensor) -> None:
        assert isinstance(decoder, Perceptron)
        frozen = copy.deepcopy(decoder).double().requires_grad_(False)
        self.body, self.width, self.present = frozen.body, x.shape[1], present
        basis, self.head = torch.linalg.qr(frozen.head.weight)
        centred = x - frozen.head.bias
        self.inside = centred @ basis
        self.outside = _squared_norm(centred) - _squared_norm(self.inside)

    def log_variance(self, codes: Tensor) -> Tensor:
        """(B,): ln of each row's mean squared error under its own code; zero where the view is missing."""
        return self._log_mean(_squared_norm(self.body(codes) @ self.head.T - self.inside))

    def log_variances(self, codes: Tensor) -> Tensor:
        """(B, m): the same under every one of m codes."""
        return self._log_mean(torch.cdist(self.inside, self.body(codes) @ self.head.T).square_().T).T

    def _log_mean(self, squares: Tensor) -> Tensor:
        return ((squares + self.outside) / self.width + LEAST_VARIANCE).log() * self.present


def _squared_norm(x: Tensor) -> Tensor:
    return torch.linalg.vecdot(x, x)
