from torch import Tensor

from viewbench.methods import Batch, Dial, LateFusion, Output, Range
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.layers import log_softmax
from viewbench.methods.parts.losses import nll, view_nll
from viewbench.methods.parts.views import equal_weights, weighted_sum


class Average(LateFusion):
    """The mean of the views' logits, trained jointly with a loss per view: CARG without its gate."""

    name, title = "average", "Average"
    paper = {**LINEAR_HEADS, "lr": 5e-3}  # CARG's, whose control it is

    lambda_aux = Dial(0.6, search=Range(0.0, 2.0))  # weight of the views' own losses

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        fused = weighted_sum(logits, equal_weights(batch.present, logits.dtype))
        return Output(log_softmax(fused), view_log_probs=log_softmax(logits))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.view_log_probs is not None
        own = view_nll(output.view_log_probs, batch).mean()
        return nll(output.log_probs, batch.labels).mean() + self.lambda_aux * own
