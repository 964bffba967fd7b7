import numpy as np
import pytest
from sklearn import metrics

from viewbench.evaluation.metrics import all_metrics, auroc, calibration_error


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    probs, labels = rng.dirichlet(np.ones(4), 200), rng.integers(4, size=200)
    uncertainty, predicted = rng.integers(5, size=200) / 5, probs.argmax(1)  # with many ties
    found = all_metrics(probs, labels, uncertainty)
    del found["ece"]
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, predicted),
            "precision_macro": metrics.precision_score(labels, predicted, average="macro"),
            "recall_macro": metrics.recall_score(labels, predicted, average="macro"),
            "f1_macro": metrics.f1_score(labels, predicted, average="macro"),
            "nll": metrics.log_loss(labels, probs),
            "brier": metrics.brier_score_loss(labels, probs),
            "error_auroc": metrics.roc_auc_score(predicted != labels, uncertainty),
        }
    )


def test_calibration_error_by_hand():
    # Two rows at 0.9 with one right, and two at 0.7 with both right: (2 × 0.4 + 2 × 0.3) / 4.
    probs = np.array([[0.9, 0.1], [0.9, 0.1], [0.3, 0.7], [0.3, 0.7]])
    assert calibration_error(probs, np.array([0, 1, 1, 1])) == pytest.approx(0.35)


def test_a_hopeless_row_keeps_the_log_loss_finite():
    assert all_metrics(np.eye(2), np.array([1, 1]), np.zeros(2))["nll"] == pytest.approx(np.log(1e12) / 2)


def test_auroc_is_undefined_without_errors():
    assert np.isnan(auroc(np.array([]), np.ones(3)))
