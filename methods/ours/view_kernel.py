"""A kernel between multi-view rows, whose few parameters say how much each view counts, and how."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from viewbench.methods.ours.distances import METRICS

USUAL = (0.5, 0.15, 0.5)  # the amplitudes' sum, and each metric's rate per mean distance
TINY = 1e-6
LEAST_UNITS = (TINY, 0.01)  # the cosine distances of rows that are nearer parallel are mostly rounding


class ViewKernel(nn.Module):
    """Π_v (1 + a_v k_v), rescaled: the sum of the views' kernels for small a, and their product for large.

    k_v is exp(−Σ_metrics rate · distance), centred on the landmarks and scaled to unit variance. A missing
    view then counts as zero, its expected value, and the kernel stays positive semi-definite.
    """

    shares: Tensor  # (V, m): equal among the landmarks that have the view, else zero
    unit: Tensor  # (V, METRICS): the mean distance between landmarks
    centre: Tensor  # (V, m): each landmark's mean similarity to the landmarks

    def __init__(self, views: int) -> None:
        super().__init__()
        # Logarithms of the departures from USUAL: one for all views, plus each view's own.
        self.shared = nn.Parameter(torch.zeros(len(USUAL)))
        self.own = nn.Parameter(torch.zeros(views, len(USUAL)))
        for name in ("shares", "unit", "centre"):
            self.register_buffer(name, torch.empty(0))

    def among_landmarks(self, distances: Iterable[Tensor], present: Tensor) -> Tensor:
        """Make these rows the landmarks. V of (METRICS, m, m) and (V, m) to their kernel (m, m)."""
        self.shares = present / present.sum(1, keepdim=True).clamp_min(1)
        self.unit = self.shares.new_zeros(len(present), METRICS)
        similarities = []
        for view, (apart, share) in enumerate(zip(distances, self.shares, strict=True)):
            self.unit[view] = apart @ share @ share
            similarities.append(self._similarity(view, apart))
        centre = torch.stack([each @ share for each, share in zip(similarities, self.shares, strict=True)])
        self.centre = centre.detach()
        return self._combine(similarities, centre, present)

    def forward(self, distances: Iterable[Tensor], present: Tensor) -> Tensor:
        """V of (METRICS, B, m) and (V, B) to (B, m)."""
        similarities = (self._similarity(view, apart) for view, apart in enumerate(distances))
        return self._combine(similarities, self.centre, present)

    def _values(self) -> Tensor:
        return (self.shared + self.own).exp() * self.own.new_tensor(USUAL)

    def _similarity(self, view: int, apart: Tensor) -> Tensor:
        """Less one, which centring removes anyway: a wide kernel then keeps its precision."""
        rates = self._values()[view, 1:] / self.unit[view].maximum(apart.new_tensor(LEAST_UNITS))
        return torch.tensordot(-rates, apart, 1).expm1()

    def _combine(self, similarities: Iterable[Tensor], centre: Tensor, present: Tensor) -> Tensor:
        amplitudes = self._values()[:, 0] / len(present)
        variances = -(centre * self.shares).sum(1, keepdim=True)  # (V, 1), as the diagonal is zero
        gains = present * amplitudes[:, None] / variances.clamp_min(TINY)
        excess = centre.new_zeros(())  # the product so far, less one
        for each, share, own, gain in zip(similarities, self.shares, centre + variances, gains, strict=True):
            term = (each - (each @ share)[:, None] - own) * gain[:, None] * (share > 0)
            excess = torch.addcmul(excess + term, excess, term)
        return 1 + excess / amplitudes.log1p().sum().expm1()
