"""Evidence as a Dirichlet distribution: evidence e >= 0 of shape (..., B, K) has parameters α = e + 1."""

import math
from typing import Any

import torch
from numpy.polynomial import Chebyshev, Polynomial
from torch import Tensor

from viewbench.methods.parts.losses import at_label


def probabilities(evidence: Tensor) -> Tensor:
    alpha = evidence + 1
    return alpha / alpha.sum(-1, keepdim=True)


def uncertainty(evidence: Tensor) -> Tensor:
    """(..., B): the mass K / Σα that no class claims."""
    classes = evidence.shape[-1]
    return classes / (evidence.sum(-1) + classes)


def dempster(evidence: Tensor) -> Tensor:
    """(V, B, K) to (B, K) by Dempster's rule, in its closed form 1 + e/K = Π (1 + e_v/K).

    Zero evidence is neutral. A product that would overflow is scaled down as a whole.
    """
    classes = evidence.shape[-1]
    log_product = (evidence / classes + 1).log().sum(0)
    excess = (log_product.detach().amax(-1, keepdim=True) - 60).relu()
    return classes * ((log_product - excess).exp() - (-excess).exp())


def dirichlet_loss(evidence: Tensor, labels: Tensor, kl_weight: Tensor) -> Tensor:
    """(..., B): expected cross-entropy, plus the weighted KL from uniform of the wrong classes' evidence."""
    return _DirichletLoss.apply(evidence, labels, kl_weight)


class _DirichletLoss(torch.autograd.Function):
    """Gamma functions are slow and the KL cancels in single precision, but its gradient needs neither.

    The trainer uses gradients alone, so the double-precision `forward` drops out of a traced step.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(evidence: Tensor, labels: Tensor, kl_weight: Tensor) -> Tensor:
        classes = evidence.shape[-1]
        right, wrong = at_label(evidence, labels).double(), _put(evidence, labels, 0).double()
        rest = wrong.sum(-1) + classes
        cross_entropy = (rest + right).digamma() - (right + 1).digamma()
        spread = wrong * ((wrong + 1).digamma() - rest.digamma()[..., None]) - (wrong + 1).lgamma()
        kl = rest.lgamma() - math.lgamma(classes) + spread.sum(-1)
        return (cross_entropy + kl_weight * kl).to(evidence.dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        # With ψ' the trigamma function, r(x) = 1 − (x − 1) ψ'(x), and R = Σα with the label's entry at 1:
        #   ∂/∂e_y = ψ'(Σα) − ψ'(α_y)      ∂/∂e_k = ψ'(Σα) + kl_weight · (r(R) + (K − 1) ψ'(R) − r(α_k))
        evidence, labels, kl_weight = ctx.saved_tensors
        classes = evidence.shape[-1]
        right, wrong = at_label(evidence, labels), _put(evidence, labels, 0)
        rest = wrong.sum(-1) + classes
        of_total, of_right, of_rest = _series(TRIGAMMA, torch.stack([rest + right, right + 1, rest]))
        kl_scale = upstream * kl_weight
        r_of_rest = _series(REMAINDER, rest)
        common = upstream * of_total + kl_scale * (r_of_rest + (classes - 1) * of_rest)
        gradient = _series(REMAINDER, wrong + 1) * -kl_scale[..., None] + common[..., None]
        return _put(gradient, labels, upstream * (of_total - of_right)), None, None


def _put(values: Tensor, labels: Tensor, entries: Tensor | int) -> Tensor:
    """A copy of values (..., B, K) with entries (..., B) at the labels."""
    index = labels.expand(*values.shape[:-2], 1, -1)
    source: Any = entries.unsqueeze(-2) if isinstance(entries, Tensor) else entries
    return values.mT.scatter(-2, index, source).mT


def _series(polynomial: Polynomial, x: Tensor) -> Tensor:
    """p(1/x) / x for x >= 1, by Horner's rule."""
    t = x.reciprocal()
    *lower, highest = polynomial.coef.tolist()
    total = t * highest
    for coefficient in reversed(lower):
        total.add_(coefficient).mul_(t)
    return total


def _trigamma_tail(t: Any) -> Any:
    """q(t) in ψ'(1/t) = t + t² q(t). It rises smoothly from 1/2 to 0.645 as t goes from 0 to 1."""
    return (torch.special.polygamma(1, torch.tensor(1 / t)).numpy() - t) / t**2


_T = Polynomial([0, 1])
_TAIL = Chebyshev.interpolate(_trigamma_tail, 6, domain=[0, 1]).convert(kind=Polynomial)
TRIGAMMA = 1 + _T * _TAIL
REMAINDER = 1 - (1 - _T) * _TAIL
