"""Blending M models by a weighted sum of their log-probabilities."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

ROUNDS = 10


def blend(log_probs: Tensor, weights: Tensor) -> Tensor:
    """(M, rows, K) and (M,) to log-probabilities (rows, K)."""
    return torch.tensordot(weights, log_probs, 1).log_softmax(-1)


def greedy_weights(log_probs: Tensor, labels: Tensor) -> Tensor:
    """From held-out predictions (M, rows, K), the weights (M,) of a calibrated blend. Many are zero.

    Each round gives one more share to the model that most lowers the log loss: ensemble selection with
    replacement (Caruana et al., ICML 2004). Models are calibrated first, so that shares are comparable.
    """
    one_share = torch.stack([inverse_temperature(each, labels) for each in log_probs]).diag()
    weights = torch.zeros(len(log_probs))
    for shares in range(1, ROUNDS + 1):
        candidates = weights + one_share
        losses = [cross_entropy(blend(log_probs, each / shares), labels) for each in candidates]
        weights = candidates[torch.stack(losses).argmin()]
    weights = weights / ROUNDS
    return weights * inverse_temperature(blend(log_probs, weights), labels)


def inverse_temperature(log_probs: Tensor, labels: Tensor) -> Tensor:
    """The likeliest factor on (rows, K). A prior keeps it near one when few rows are wrong."""
    factors = torch.linspace(-2, 2, 41).exp()
    costs = torch.stack([cross_entropy(factor * log_probs, labels, reduction="sum") for factor in factors])
    return factors[(costs + 2 * factors.log().square()).argmin()]
