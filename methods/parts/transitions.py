"""TMNR's noise matrices: one row-stochastic (K, K) for each training row and view.

They outnumber the network's parameters many times over, so the trainer's optimiser never sees them. The
backward pass, which holds their gradient's factors, moves the batch's matrices itself, as large embedding
tables are trained.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

CELLS_PER_BLOCK = 2**18  # so that the many passes over a block find it in the processor's cache


class Table(NamedTuple):
    """The matrices, and what moving them needs. Row i's view v has the flat position i V + v."""

    matrices: Tensor  # (n, V, K, K), from the true class to the observed one
    mean_squares: Tensor  # (n, V, K, K), of their gradients
    off_squares: Tensor  # (n, V), each one's squared norm without its diagonal


class Ties(NamedTuple):
    """The two penalties that tie a batch's matrices to others, with their weights in the loss."""

    neighbours: Tensor  # (B, V, N) flat positions
    to_neighbours: Tensor  # (B, V, N): the weight of the distance between their off-diagonals
    to_views: Tensor  # (B, V, V): the weight of a pair of views' squared distance


class Transition(torch.autograd.Function):
    """Evidence (B, V, K) to the noisy evidence Mᵀe and to M's diagonal. Its backward pass also trains M."""

    @staticmethod
    def forward(evidence: Tensor, rows: Tensor, rate: float, renewal: Tensor, *state: Tensor) -> Any:
        """`rate` and `renewal` are as in `step`; `state` is a `Table`, then `Ties`."""
        matrices, (_, views, classes) = state[0], evidence.shape
        lines = rows[:, None] * views * classes + torch.arange(views * classes, device=rows.device)
        noisy = _weighted_rows(matrices.view(-1, classes), lines.view_as(evidence), evidence)
        return noisy, _diagonal(matrices).index_select(0, rows)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.inputs = inputs  # not `save_for_backward`, which forbids changing the table

    @staticmethod
    def backward(ctx: Any, of_noisy: Tensor, of_diagonal: Tensor) -> Any:
        evidence, rows, rate, renewal, *state = ctx.inputs
        table, of_evidence = Table(*state[:3]), []
        size = max(1, CELLS_PER_BLOCK // table.matrices[0].numel())
        by_row = (rows, evidence.detach(), of_noisy, of_diagonal, *state[3:])
        for block, source, target, diagonal, *ties in zip(
            *(each.contiguous().split(size) for each in by_row), strict=True
        ):
            own = table.matrices.index_select(0, block)
            of_evidence.append((target[..., None, :] @ own.mT).squeeze(-2))
            gradient = tie_gradient(table, own, Ties(*ties)).addcmul_(source[..., None], target[..., None, :])
            _diagonal(gradient).add_(diagonal)
            step(table, block, own, gradient, rate, renewal)
        return torch.cat(of_evidence), *[None] * (len(ctx.inputs) - 1)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], *inputs: Any) -> Any:
        """One model at a time: the tables are too large to gain from being stacked."""
        results = [
            Transition.apply(
                *(x if dim is None else x.select(dim, model) for x, dim in zip(inputs, in_dims, strict=True))
            )
            for model in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*results, strict=True))), (0, 0)


def tie_gradient(table: Table, own: Tensor, ties: Ties) -> Tensor:
    """The penalties' gradient for the matrices `own` (B, V, K, K), with their neighbours held still.

    A distance comes from ‖a‖² + ‖b‖² − 2 a·b, so that the neighbours' matrices are read but never copied.
    """
    flat = table.matrices.flatten(0, 1).flatten(1)
    diagonal = _diagonal(own).clone()
    _diagonal(own).zero_()
    squares = _squared_norm(own)[..., None] + table.off_squares.take(ties.neighbours)
    distances = squares - 2 * _dot_rows(flat, ties.neighbours, own.flatten(2))
    _diagonal(own).copy_(diagonal)
    distances = distances.maximum(1e-5 * squares) + 1e-16  # anything less is rounding
    pull = ties.to_neighbours * distances.rsqrt()
    gradient = _weighted_rows(flat, ties.neighbours, -pull).view_as(own)
    _diagonal(gradient.addcmul_(own, pull.sum(-1)[..., None, None])).zero_()
    laplacian = ties.to_views.sum(-1).diag_embed() - ties.to_views
    gradient.flatten(2).baddbmm_(laplacian, own.flatten(2), alpha=2)
    return gradient


def step(table: Table, rows: Tensor, own: Tensor, gradient: Tensor, rate: float, renewal: Tensor) -> None:
    """Move `own`, the matrices of `rows`, and store them. `renewal` is this gradient's share of the mean."""
    mean_squares = table.mean_squares.index_select(0, rows).lerp_(gradient * gradient, renewal)
    table.mean_squares.index_copy_(0, rows, mean_squares)
    own.addcdiv_(gradient, mean_squares.sqrt_().add_(1e-8), value=-rate)
    own.clamp_min_(1e-12)  # so that no row sums to zero
    table.matrices.index_copy_(0, rows, own.mul_(own.sum(-1, keepdim=True).reciprocal_()))
    _diagonal(own).zero_()
    table.off_squares.index_copy_(0, rows, _squared_norm(own))


def lazy_adam(rate: float, steps: int, epoch: Tensor) -> tuple[float, Tensor]:
    """The `rate` and `renewal` with which one `step` an epoch moves a matrix as far as Adam's `steps` do.

    Adam would see a gradient once in those steps. Its momentum pays that out in full over the next few, and
    its mean square is thinned by the steps between.
    """
    kept = 0.999**steps
    return rate * math.sqrt(steps), (1 - kept) / (1 - kept ** (epoch + 1))


def _diagonal(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=-2, dim2=-1)


def _squared_norm(matrices: Tensor) -> Tensor:
    return torch.linalg.vector_norm(matrices, dim=(-2, -1)).square()


def _weighted_rows(table: Tensor, index: Tensor, weights: Tensor) -> Tensor:
    """Σ weights · table[index] over the last axis of `index` and `weights`: (B, V, N) to (B, V, width)."""
    sums = embedding_bag(index.flatten(0, 1), table, mode="sum", per_sample_weights=weights.flatten(0, 1))
    return sums.unflatten(0, index.shape[:2])


def _dot_rows(table: Tensor, index: Tensor, vectors: Tensor) -> Tensor:
    """(B, V, N): table[index] · vectors (B, V, width). PyTorch has it as a gradient of `_weighted_rows`."""
    places, count = torch.arange(index.numel(), device=index.device), index.shape[-1]
    dots = torch.ops.aten._embedding_bag_per_sample_weights_backward(
        vectors.flatten(0, 1), table, index.flatten(), places[::count].contiguous(), places // count, 0
    )
    return dots.view_as(index)
