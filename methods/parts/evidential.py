"""The base class of methods whose views give evidence."""

from torch import Tensor
from torch.nn.functional import softplus

from viewbench.methods.network import LateFusion
from viewbench.methods.parts.dirichlet import dirichlet_loss, probabilities, uncertainty
from viewbench.methods.parts.layers import join
from viewbench.methods.parts.views import mean_over_rows
from viewbench.methods.settings import Dial, Range
from viewbench.methods.tensors import Batch, Output


class Evidential(LateFusion):
    """Each view's logits become evidence. A subclass says how to `combine` it."""

    annealing = Dial(50, low=1, search=Range(10, 1000, log=True))  # epochs until the KL has its full weight

    def combine(self, evidence: Tensor, batch: Batch) -> Tensor:
        """(V, B, K) to (B, K). A missing view's evidence is zero."""
        raise NotImplementedError(f"{type(self).__name__} does not define combine")

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        evidence = as_evidence(logits, batch.present)
        return opinion(self.combine(evidence, batch), evidence)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return self.opinion_loss(output.extras["fused"], output.extras["evidence"], batch)

    def opinion_loss(self, fused: Tensor, evidence: Tensor, batch: Batch) -> Tensor:
        """The Dirichlet loss, summed over the fused opinion (B, K) and the views' (V, B, K)."""
        kl_weight = ((batch.epoch + 1) / self.annealing).clamp_max(1)
        losses = dirichlet_loss(join([fused[None], evidence], 0), batch.labels, kl_weight)
        return losses[0].mean() + mean_over_rows(losses[1:], batch.present).sum()


def as_evidence(logits: Tensor, present: Tensor) -> Tensor:
    """(V, B, K), and zero for a missing view."""
    return softplus(logits.mT).mT * present[..., None]


def opinion(fused: Tensor, evidence: Tensor) -> Output:
    """The prediction from fused evidence (B, K), with the views' own (V, B, K) beside it."""
    return Output(
        probabilities(fused).log(),
        view_log_probs=probabilities(evidence).log(),
        uncertainty=uncertainty(fused),
        signals={"uncertainty": uncertainty(evidence)},
        extras={"fused": fused, "evidence": evidence},
    )
