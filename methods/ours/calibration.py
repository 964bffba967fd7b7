"""Probabilities from the scores of a regression on class indicators."""

import torch
from torch import Tensor, nn
from torch.nn.functional import nll_loss

from viewbench.methods.ours.minimise import minimise

USUAL_SLOPE = 8.0


class Calibration(nn.Module):
    """softmax(slope · (score − pull · prior) + log prior).

    A ridge shrinks the scores towards the class prior, which favours large classes; `pull` takes that out.
    """

    prior: Tensor  # (K,)

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.log_slope, self.pull = nn.Parameter(torch.zeros(())), nn.Parameter(torch.tensor(0.5))
        self.register_buffer("prior", torch.ones(classes))

    def forward(self, scores: Tensor) -> Tensor:
        """Scores (B, K) to log-probabilities."""
        slope = USUAL_SLOPE * self.log_slope.exp()
        return (slope * (scores - self.pull * self.prior) + self.prior.log()).log_softmax(1)

    def cost(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The rows' negative log-likelihood. A weak prior keeps the slope finite when no row is wrong."""
        return nll_loss(self(scores), labels, reduction="sum") + self.log_slope**2 + (self.pull - 0.5) ** 2

    def fit(self, scores: Tensor, labels: Tensor) -> None:
        """To scores (B, K) that were predicted without their rows."""
        self.prior = class_prior(labels, len(self.prior))
        minimise(lambda: self.cost(scores.detach(), labels) / len(labels), self.parameters())


def class_prior(labels: Tensor, classes: int) -> Tensor:
    """(K,): the classes' shares, smoothed so that none is zero."""
    counts = labels.bincount(minlength=classes) + 0.5
    return counts / counts.sum()
