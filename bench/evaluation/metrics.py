"""Scores of probabilities (n, K) against labels (n,)."""

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import Indices

Floats = NDArray[np.floating]

CALIBRATION_BINS = 15
LEAST_PROBABILITY = 1e-12  # so that one hopeless row does not make the log-loss infinite


def all_metrics(probs: Floats, labels: Indices, uncertainty: Floats) -> dict[str, float]:
    from sklearn.metrics import precision_recall_fscore_support

    macro = precision_recall_fscore_support(labels, probs.argmax(1), average="macro", zero_division=0)
    return {
        **headline_metrics(probs, labels, uncertainty),
        **dict(zip(("precision_macro", "recall_macro", "f1_macro"), map(float, macro[:3]), strict=True)),
        "brier": float((np.square(probs, dtype=float).sum(1) - 2 * _of_label(probs, labels) + 1).mean()),
        "ece": calibration_error(probs, labels),
    }


def headline_metrics(probs: Floats, labels: Indices, uncertainty: Floats) -> dict[str, float]:
    correct = probs.argmax(1) == labels
    return {
        "accuracy": float(correct.mean()),
        "nll": float(-np.log(_of_label(probs, labels).clip(LEAST_PROBABILITY)).mean()),
        "error_auroc": auroc(uncertainty[~correct], uncertainty[correct]),
    }


def calibration_error(probs: Floats, labels: Indices) -> float:
    """The mean gap between confidence and accuracy, within equally wide bins of confidence."""
    confidence, correct = probs.max(1).astype(float), probs.argmax(1) == labels
    bins = np.ceil(confidence * CALIBRATION_BINS).clip(1, CALIBRATION_BINS).astype(int)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(labels))


def auroc(higher: Floats, lower: Floats) -> float:
    """The chance that a score of `higher` exceeds one of `lower`, ties counting half. NaN if one is empty.

    A stress test needs this thousands of times, and scikit-learn's takes a hundred times as long.
    """
    if not (len(higher) and len(lower)):
        return np.nan
    ordered = np.sort(lower)
    return float(
        (ordered.searchsorted(higher, "left") + ordered.searchsorted(higher, "right")).mean()
        / (2 * len(lower))
    )


def _of_label(probs: Floats, labels: Indices) -> Floats:
    return probs[np.arange(len(labels)), labels].astype(float)
