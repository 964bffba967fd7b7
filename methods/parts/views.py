"""Reductions over the views that a row has. `present` is (V, B) throughout."""

import torch
from torch import Tensor


def equal_weights(present: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """(V, B): one share for each view that the row has."""
    return present.to(dtype) / present.sum(0)


def softmax_over_views(scores: Tensor, present: Tensor) -> Tensor:
    """Scores (V, B) as weights that sum to one, with none on a missing view."""
    return scores.where(present, -torch.inf).softmax(0)


def weighted_sum(values: Tensor, weights: Tensor) -> Tensor:
    """(V, B, width) and (V, B) to (B, width)."""
    return (values.mT * weights[:, None]).sum(0).mT


def mean_over_rows(values: Tensor, present: Tensor) -> Tensor:
    """(V, B) to (V,): each view's mean over the rows that have it."""
    return (values * present).sum(-1) / present.sum(-1).clamp_min(1)


def sum_of_others(values: Tensor) -> Tensor:
    """For each view, the sum over the other views of (V, B) or (V, B, width).

    Subtracting a view from the total would cancel to zero wherever that view dominates.
    """
    others = 1 - torch.eye(len(values), dtype=values.dtype, device=values.device)
    columns = values.movedim(1, -1)
    return (others @ columns.flatten(1)).view(columns.shape).movedim(-1, 1)


def pair_differences(values: Tensor) -> Tensor:
    """(V, B, width) to (P, B, width): first minus second, for the P pairs in `torch.triu_indices` order."""
    first, second = pairs(torch.eye(len(values), dtype=values.dtype, device=values.device))
    return ((first - second) @ values.mT.flatten(1)).unflatten(1, values.mT.shape[1:]).mT


def pairs(values: Tensor) -> tuple[Tensor, Tensor]:
    """(V, ...) to the first and the second members, each (P, ...), of all unordered pairs of views."""
    first, second = torch.triu_indices(len(values), len(values), 1, device=values.device)
    return values.index_select(0, first), values.index_select(0, second)


def distribution_uniformity(probs: Tensor) -> Tensor:
    """(V, B, K) to (V, B): the mean distance from uniform probabilities, which grows with confidence."""
    return (probs - 1 / probs.shape[-1]).abs().mean(-1)


def relative_calibration(uniformity: Tensor, present: Tensor) -> Tensor:
    """(V, B): a view's uniformity over the mean of the others', capped at 1. A lone view gets 1."""
    own = uniformity + 1e-12
    others = sum_of_others(own * present) / (present.sum(0) - 1).clamp_min(1)
    return own / torch.maximum(own, others) * present
