"""The base class of AWDR and RAMC."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from viewbench.methods import Batch, Output, Range, Setting, Settings, Solver, Task, TrainingSet
from viewbench.methods.parts.votes import NearestVote
from viewbench.methods.regression.ridge import Ridge, TallRidge, WideRidge

MAX_GIB = 8


class Estimate(NamedTuple):
    projection: Tensor  # (D, K): U, with the view weights absorbed
    bias: Tensor  # (K,)
    view_weights: Tensor  # (V,): a, which sums to one
    norms: Tensor  # (V,): ‖U_v‖
    errors: Tensor  # (n,): each row's squared distance from its relaxed target


class AdaptiveRegression(Solver):
    """Regresses on ±1 targets that may move outwards, under the penalty λ Σ ‖U_v‖² / a_v^q.

    A new row is classified by its nearest training rows, after projection.
    """

    paper = {"penalty": 1.0}

    penalty = Setting(1.0, low=1e-6, search=Range(1e-3, 1e4, log=True))  # λ
    neighbours = Setting(5, low=1, search=(1, 3, 5, 7, 9))
    max_sweeps = Setting(200, low=1)

    projection: Tensor
    view_weights: Tensor

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.register_buffer("projection", torch.empty(0))
        self.register_buffer("view_weights", torch.empty(0))
        self.vote = NearestVote(self.neighbours, task.classes)

    def sweeps(self, ridge: Ridge, signs: Tensor) -> Iterator[Estimate]:
        """Ever better estimates for the labels' signs (n, K), until the method has converged."""
        raise NotImplementedError(f"{type(self).__name__} does not define sweeps")

    def fit(self, rows: TrainingSet) -> None:
        batch = rows.whole()
        x = torch.cat(batch.views, 1).double()
        ridge = (TallRidge if len(x) >= x.shape[1] else WideRidge)(x, self.task.widths, self.penalty)
        signs = 2 * one_hot(batch.labels, self.task.classes).double() - 1
        for estimate in islice(self.sweeps(ridge, signs), self.max_sweeps):
            self.projection, self.view_weights = estimate.projection, estimate.view_weights
        self.vote.fit(x @ self.projection, batch.labels)  # the bias changes no distance

    def forward(self, batch: Batch) -> Output:
        projected = torch.cat(batch.views, 1).double() @ self.projection
        return Output(self.vote(projected), view_weights=self.view_weights[:, None] * batch.present)

    def count_parameters(self) -> tuple[int, int]:
        return self.projection.numel() + self.vote.points.numel(), 0

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        rows, columns = task.rows, sum(task.widths)
        system = 3 * columns**2 if rows >= columns else (task.views + 2) * rows**2
        gib = 8 * (system + rows * (3 * columns + 5 * task.classes)) / 2**30
        if gib > MAX_GIB:
            return f"solving for {rows:,} rows of {columns:,} features needs {gib:.1f} GiB, over {MAX_GIB}"
        return None


def alternate(ridge: Ridge, signs: Tensor, exponent: int) -> Iterator[Estimate]:
    """Minimise over the projection, the targets and the view weights in turn, without end."""
    targets, weights = signs, signs.new_full([len(ridge.widths)], 1 / len(ridge.widths))
    while True:
        projection, bias = ridge.solve(weights**exponent, targets)
        fitted = ridge.x @ projection + bias
        targets = signs * (signs * fitted).clamp_min(1)
        norms = torch.stack([part.norm() for part in projection.split(ridge.widths)])
        if norms.any():
            shares = norms ** (2 / (exponent + 1))
            weights = shares / shares.sum()
        yield Estimate(projection, bias, weights, norms, (fitted - targets).square().sum(1))
