"""Cross-entropy on log-probabilities, for the fused prediction and for each view."""

from torch import Tensor

from viewbench.methods.parts.views import mean_over_rows
from viewbench.methods.tensors import Batch


def at_label(values: Tensor, labels: Tensor) -> Tensor:
    """(..., B, K) to (..., B): each row's entry for its label."""
    return values.mT.gather(-2, labels.expand(*values.shape[:-2], 1, -1)).squeeze(-2)


def nll(log_probs: Tensor, labels: Tensor) -> Tensor:
    """(..., B, K) to (..., B)."""
    return -at_label(log_probs, labels)


def view_nll(view_log_probs: Tensor, batch: Batch) -> Tensor:
    """(V, B, K) to (V,): each view's cross-entropy on the rows that have it."""
    return mean_over_rows(nll(view_log_probs, batch.labels), batch.present)
