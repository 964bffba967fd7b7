import math

import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Dial, Fidelity, LateFusion, Output, Range, Setting
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.layers import log_softmax
from viewbench.methods.parts.losses import nll, view_nll
from viewbench.methods.parts.views import softmax_over_views, sum_of_others, weighted_sum

EXPONENTS = (0, 0.5, 1, 2, 4)
FLOOR = 1e-26  # keeps the consensus of confident views that disagree above zero in single precision


class Carg(LateFusion):
    """Weights each view, row by row, by its confidence, its consensus with the others and its uniqueness."""

    name, title = "carg", "CARG"
    citation = Citation("", "Dynamic Quality Assessment-Based Multi-Feature Fusion")
    fidelity = Fidelity.PAPER
    paper = {**LINEAR_HEADS, "lr": 5e-3}
    ablations = {
        "Gate factors": {"full": {}, "no_conf": {"alpha": 0}, "no_cons": {"beta": 0}, "no_uniq": {"gamma": 0}}
    }

    alpha = Dial(1.0, search=Range(0, 4), sweep=EXPONENTS)  # exponent of confidence
    beta = Dial(1.0, search=Range(0, 4), sweep=EXPONENTS)  # exponent of consensus
    gamma = Dial(2.0, search=Range(0, 4), sweep=EXPONENTS)  # reward for uniqueness
    theta = Dial(0.02, search=Range(0, 0.1), sweep=(0, 0.01, 0.02, 0.05, 0.1))  # uniqueness below it is noise
    lambda_aux = Dial(0.6, search=Range(0, 2), sweep=(0, 0.2, 0.4, 0.6, 0.8, 1))
    lambda_cal = Dial(1.0, search=Range(0, 5), sweep=(0, 0.5, 1, 2, 3, 4, 5))
    temperature = Dial(1.0, low=1e-3)  # the same as dividing α, β and γ, so it is not searched
    confidence = Setting("max", choices=("max", "entropy"))
    detach_weights = Setting(False)

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        view_log_probs = log_softmax(logits)
        own = view_log_probs.exp()  # (V, B, K), eq. 1
        peers = (batch.present.sum(0) - 1).clamp_min(1)
        rest = sum_of_others(own * (batch.present / peers)[..., None]) + FLOOR  # eq. 6

        if self.confidence == "max":
            confidence = own.mT.max(-2).values  # eq. 2
        else:
            entropy = -(own * view_log_probs).sum(-1)  # eq. 3
            confidence = (1 - entropy / math.log(self.task.classes)).clamp_min(1e-6)  # eq. 4
        consensus = (own * rest).sum(-1)  # eq. 5
        uniqueness = jensen_shannon(own, view_log_probs, rest)  # eq. 10

        reward = self.gamma * (uniqueness - self.theta).relu()  # eq. 11
        log_gate = self.alpha * confidence.log() + self.beta * consensus.log() + reward  # eq. 12
        weights = softmax_over_views(log_gate / self.temperature, batch.present)  # eq. 13
        fused = weighted_sum(logits, weights.detach() if self.detach_weights else weights)  # eq. 14
        signals = {"confidence": confidence, "consensus": consensus, "uniqueness": uniqueness}
        return Output(log_softmax(fused), view_log_probs, weights, signals=signals)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        assert output.view_weights is not None
        fused = nll(output.log_probs, batch.labels).mean()  # eq. 15
        auxiliary = view_nll(output.view_log_probs, batch).mean()  # eq. 16
        confidence = output.signals["confidence"] * batch.present
        calibration = (output.view_weights - confidence / confidence.sum(0)).mean(1).square().mean()  # eq. 17
        return fused + self.lambda_aux * auxiliary + self.lambda_cal * calibration  # eq. 18


def jensen_shannon(p: Tensor, log_p: Tensor, q: Tensor) -> Tensor:
    """(..., K) to (...), eqs. 7 to 9. The gradients through the logarithms cancel, so they are not taken."""
    with torch.no_grad():
        log_middle = ((p + q) / 2).log()
        p_ratio, q_ratio = log_p - log_middle, q.log() - log_middle
    return ((p * p_ratio).sum(-1) + (q * q_ratio).sum(-1)) / 2
