import math

import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Dial, Fidelity, LateFusion, Output, Range
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.dirichlet import probabilities
from viewbench.methods.parts.evidential import as_evidence, opinion
from viewbench.methods.parts.losses import at_label
from viewbench.methods.parts.views import pairs


class Tmoa(LateFusion):
    """Adds up the views' evidence, and penalises views whose opinions diverge."""

    name, title = "tmoa", "TMOA"
    citation = Citation(
        "Liu and Yue and Chen and Denoeux",
        "Trusted Multi-View Deep Learning with Opinion Aggregation",
        "AAAI",
        2022,
    )
    fidelity = Fidelity.RECONSTRUCTION
    paper = {**LINEAR_HEADS, "lr": 3e-3}

    eta = Dial(0.1, search=Range(1e-3, 1.0, log=True))  # weight of the divergence; the paper's is not known

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        evidence = as_evidence(logits, batch.present)
        return opinion(evidence.mT.sum(0).mT, evidence)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        fit = expected_squared_error(output.extras["fused"], batch.labels)
        return (fit + self.eta * divergence(probabilities(output.extras["evidence"]), batch.present)).mean()


def expected_squared_error(evidence: Tensor, labels: Tensor) -> Tensor:
    """(B,): Σ (1[k = y] − p)² + p (1 − p) / (S + 1), the mean squared error of draws from the Dirichlet."""
    probs, strength = probabilities(evidence), (evidence + 1).sum(-1)
    squares = (probs * probs).sum(-1)
    return 1 - 2 * at_label(probs, labels) + squares + (1 - squares) / (strength + 1)


def divergence(probs: Tensor, present: Tensor) -> Tensor:
    """(B,): the Jensen-Shannon divergence in bits, summed over ordered pairs of views, divided by V − 1."""
    columns = probs.mT  # (V, K, B)
    middle = torch.add(*pairs(columns)) / 2
    apart = torch.add(*pairs((columns * columns.log()).sum(1))) / 2 - (middle * middle.log()).sum(1)  # (P, B)
    first, second = pairs(present)
    return 2 / math.log(2) * (apart * (first & second)).sum(0) / (present.sum(0) - 1).clamp_min(1)
