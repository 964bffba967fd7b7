"""Fusing views of which one may be wrong, by a few numbers that are fitted on held-out rows."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from viewbench.methods.ours.minimise import minimise
from viewbench.methods.parts.layers import join, log_softmax
from viewbench.methods.parts.losses import nll
from viewbench.methods.parts.views import sum_of_others

USUAL_LOG_ODDS = -2.5  # that a given view is wrong, before its agreement is seen
SWAPPED_ROWS = 1024  # about as many are made up to fit on
TIE = 3.0  # the prior's pull towards equal says
RULED_OUT = -1e4  # a log-probability that keeps gradients finite


class Opinions(NamedTuple):
    log_probs: Tensor  # (V, B, K)
    trust: Tensor  # (V, B): 1 for a familiar reading, towards 0 for a novel one
    present: Tensor  # (V, B)


class Verdict(NamedTuple):
    log_probs: Tensor  # (B, K)
    view_weights: Tensor  # (V, B)
    agreement: Tensor  # (V, B): log of how much likelier than chance a view names the class of its peers


class Gate(nn.Module):
    """A mixture of V + 1 accounts of a row: that view v is wrong, or that none is.

    Each account pools the evidence of the views that it believes, weighted by their say and their trust.
    A view is the likelier to be wrong, the less it agrees with its peers.
    """

    prior: Tensor  # (K,)
    says: Tensor  # (V,), before a softmax
    shape: Tensor  # (5,): named in `forward`; zeros are the usual values

    def __init__(self, views: int, classes: int) -> None:
        super().__init__()
        for name, size in {"prior": classes, "says": views, "shape": 5}.items():
            self.register_buffer(name, torch.zeros(size))

    def forward(self, opinions: Opinions) -> Verdict:
        log_probs, trust, present = opinions
        log_sharpness, redundancy, log_odds, log_suspicion, log_own_sharpness = self.shape
        peers, log_prior = present.sum(0) - 1, self.prior.log()

        weights = self.says.softmax(0)[:, None] * trust * present
        evidence = (log_probs - log_prior) * weights[..., None]
        pooled = join([sum_of_others(evidence), evidence.sum(0, keepdim=True)], 0)  # (V + 1, B, K)
        believed = torch.cat([sum_of_others(weights), weights.sum(0, keepdim=True)])
        # Views that repeat each other make up for one that is left out; independent ones do not.
        scale = log_sharpness.exp() / (believed + 0.01) ** (redundancy + 1).sigmoid()
        accounts = log_softmax(log_prior + pooled * scale[..., None])

        own = log_softmax(log_probs * (trust * log_own_sharpness.exp())[..., None]).exp()
        rest = sum_of_others(own * (present / peers.clamp_min(1))[..., None])
        agreement = ((own * rest / self.prior).sum(-1) + 1e-6).log()
        is_wrong = USUAL_LOG_ODDS + log_odds - log_suspicion.exp() * agreement
        is_wrong = is_wrong.where(present & (peers > 0), RULED_OUT)
        belief = torch.cat([is_wrong, torch.zeros_like(is_wrong[:1])]).log_softmax(0)

        kept = (weights + 1e-12 * present) * sum_of_others(belief.exp())[:-1]
        return Verdict((accounts + belief[..., None]).logsumexp(0), kept / kept.sum(0), agreement)

    def fit(self, held_out: Opinions, labels: Tensor, swap_weight: float) -> None:
        """To the rows as they are, and to copies of them in which one view comes from another row."""
        views, rows = held_out.present.shape
        copies = max(1, min(views, SWAPPED_ROWS // rows))
        view, row = torch.arange(views)[:, None], torch.arange(rows).repeat(1 + copies)
        copy = torch.arange(1 + copies).repeat_interleave(rows)
        donor = torch.randint(rows, row.shape, generator=torch.Generator().manual_seed(0))
        is_swapped = (copy > 0) & ((row + copy) % views == view) & held_out.present.cpu()[view, donor]
        opinions = Opinions(*(field[view, donor.where(is_swapped, row)] for field in held_out))
        weights = torch.where(copy > 0, swap_weight / copies, 1).to(labels.device)

        def cost() -> Tensor:
            penalty = TIE * self.says.square().sum() + self.shape.square().sum() / 2
            return (nll(self(opinions).log_probs, labels[row]) @ weights + penalty) / rows

        minimise(cost, [self.says.requires_grad_(), self.shape.requires_grad_()])
        self.says, self.shape = self.says.detach(), self.shape.detach()
