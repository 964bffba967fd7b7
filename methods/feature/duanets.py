import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.linalg import vecdot

from viewbench.methods import Batch, Citation, Fidelity, Output, Range, Setting, Solver, Task, TrainingSet
from viewbench.methods.parts.views import softmax_over_views
from viewbench.methods.parts.votes import NearestVote

LOG_VARIANCE_FLOOR = -8.0  # on a row that is fitted exactly, the loss would fall without end
MAX_STARTS = 1024  # training codes from which a new row's may start
FIRST_STEP = 0.3  # of a new row's code, in standard deviations of the training codes


class DuaNets(Solver):
    """Learns, without labels, a code per row that explains every view and its noise; the nearest codes vote.

    There is no encoder. A new row's code is optimised on its own, against the frozen networks.
    """

    name, title = "duanets", "DUA-Nets"
    citation = Citation(
        "Geng and Han and Zhang and Hu", "Uncertainty-Aware Multi-View Representation Learning", "AAAI", 2021
    )
    fidelity = Fidelity.RECONSTRUCTION
    paper = {"scaling": "minmax", "hidden": 512, "depth": 2, "epochs": 300}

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
        self.views = nn.ModuleList(ViewModel(widths, width) for width in task.widths)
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
                own = codes[chosen]
                losses = [
                    view.loss(own, x[chosen], with_noise=epoch >= warm_up)
                    for view, x in zip(self.views, data.views, strict=True)
                ]
                (torch.stack(losses) * data.present[:, chosen]).sum(0).mean().backward()
                adam.step()
                adam.zero_grad()
        self.vote.fit(codes.detach(), data.labels)

    def forward(self, batch: Batch) -> Output:
        codes = self.encode(batch)
        noise = torch.stack([view.log_variance(codes.float()) for view in self.views])
        weights = softmax_over_views(-noise, batch.present)
        return Output(self.vote(codes), view_weights=weights, signals={"noise": (noise / 2).exp()})

    def encode(self, batch: Batch) -> Tensor:
        """(B, latent): each row's code, refined from the training code that explains the row best.

        Adam treats every number apart, so rows never meet; in double precision, nor do their roundings.
        """
        views = [Observed(*each) for each in zip(self.views, batch.views, batch.present, strict=True)]
        starts = self.vote.points[:: math.ceil(len(self.vote.points) / MAX_STARTS)]
        codes = nn.Parameter(
            starts[torch.stack([view.losses(starts) for view in views]).sum(0).min(0).indices]
        )
        adam = torch.optim.Adam([codes], betas=(0.7, 0.99), fused=True)
        first_step = FIRST_STEP * float(starts.std())
        with torch.enable_grad():
            for step in range(self.encoding_steps):
                adam.param_groups[0]["lr"] = first_step * (1 - step / self.encoding_steps)
                torch.stack([view.loss(codes) for view in views]).sum().backward()
                adam.step()
                adam.zero_grad()
        return codes.detach()

    def count_parameters(self) -> tuple[int, int]:
        return sum(each.numel() for each in (*self.parameters(), self.vote.points)), 0


class ViewModel(nn.Module):
    """From codes (B, latent) to a Gaussian over one view: a mean per feature, and one variance."""

    def __init__(self, widths: Sequence[int], out: int) -> None:
        super().__init__()
        self.body, self.head = _hidden_layers(widths), nn.Linear(widths[-1], out)
        self.noise = _hidden_layers(widths).append(nn.Linear(widths[-1], 1))

    def log_variance(self, codes: Tensor) -> Tensor:
        return self.noise(codes)[:, 0].clamp_min(LOG_VARIANCE_FLOOR)

    def loss(self, codes: Tensor, x: Tensor, with_noise: bool = True) -> Tensor:
        """(B,)."""
        residual = self.head(self.body(codes)) - x
        error = vecdot(residual, residual) / x.shape[1]
        return gaussian_nll(error, self.log_variance(codes)) if with_noise else error / 2


class Observed:
    """A frozen `ViewModel` and B rows of its view. Their loss costs the same however wide the view is.

    The head reaches a subspace no wider than its input, and the part of a row outside it is a constant.
    """

    def __init__(self, model: ViewModel, x: Tensor, present: Tensor) -> None:
        self.model, self.present = copy.deepcopy(model).double().requires_grad_(False), present
        basis, self.head = torch.linalg.qr(self.model.head.weight)
        centred = x - self.model.head.bias
        self.inside = centred @ basis
        self.outside = vecdot(centred, centred) - vecdot(self.inside, self.inside)

    def loss(self, codes: Tensor) -> Tensor:
        """(B,): of each row under its own code."""
        residual = self.model.body(codes) @ self.head.T - self.inside
        return self._nll(vecdot(residual, residual), self.model.log_variance(codes))

    def losses(self, codes: Tensor) -> Tensor:
        """(m, B): of each row under every one of m codes."""
        distances = torch.cdist(self.model.body(codes) @ self.head.T, self.inside)
        return self._nll(distances.square_(), self.model.log_variance(codes)[:, None])

    def _nll(self, squares: Tensor, log_variance: Tensor) -> Tensor:
        error = (squares + self.outside) / self.model.head.out_features
        return gaussian_nll(error, log_variance) * self.present


def gaussian_nll(mean_squared_error: Tensor, log_variance: Tensor) -> Tensor:
    return (mean_squared_error * (-log_variance).exp() + log_variance) / 2


def _hidden_layers(widths: Sequence[int]) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.append(nn.Linear(before, after, bias=False))
        layers.append(nn.BatchNorm1d(after, momentum=0.5))  # the codes keep moving, so old batches mislead
        layers.append(nn.ReLU(inplace=True))
    return layers
