"""Classifying by a count of votes."""

import torch
from torch import Tensor, nn


def tally(votes: Tensor, classes: int) -> Tensor:
    """Votes (B, voters) to log-probabilities (B, K). One more vote is shared out, so that none is zero."""
    ones = torch.ones_like(votes, dtype=torch.float32)
    counts = ones.new_zeros(len(votes), classes).scatter_add_(1, votes, ones)
    return ((counts + 1 / classes) / (votes.shape[1] + 1)).log()


class NearestVote(nn.Module):
    """The k nearest training rows vote. Distances are in double precision, so rounding swaps no voter."""

    points: Tensor  # (n, width)
    labels: Tensor  # (n,)

    def __init__(self, neighbours: int, classes: int) -> None:
        super().__init__()
        self.neighbours, self.classes = neighbours, classes
        self.register_buffer("points", torch.empty(0))
        self.register_buffer("labels", torch.empty(0))

    def fit(self, points: Tensor, labels: Tensor) -> None:
        self.points, self.labels = points.double(), labels

    def forward(self, points: Tensor) -> Tensor:
        """(B, width) to log-probabilities (B, K)."""
        distances = torch.cdist(points.double(), self.points)
        nearest = distances.topk(min(self.neighbours, len(self.points)), largest=False).indices
        return tally(self.labels[nearest], self.classes)
