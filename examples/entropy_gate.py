from viewbench.methods import Dial, LateFusion, Output, Range
from viewbench.methods.parts.layers import log_softmax
from viewbench.methods.parts.views import softmax_over_views, weighted_sum


class EntropyGate(LateFusion):
    """Trusts a view less, the more evenly it spreads its probability."""

    name, title = "entropy_gate", "Entropy gate"
    ablations = {"Gate": {"full": {}, "no gate": {"sharpness": 0}}}

    sharpness = Dial(1.0, search=Range(0, 4), sweep=(0, 0.5, 1, 2, 4))

    def fuse(self, logits, batch):
        views = log_softmax(logits)  # (views, rows, classes)
        entropy = -(views.exp() * views).sum(-1)  # (views, rows)
        weights = softmax_over_views(-self.sharpness * entropy, batch.present)
        fused = log_softmax(weighted_sum(logits, weights))  # (rows, classes)
        return Output(fused, view_log_probs=views, view_weights=weights)
