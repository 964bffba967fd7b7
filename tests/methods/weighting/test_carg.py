import math

import pytest
import torch
from reference import WORKED_LOGITS, assert_close, batch_of, tensor

from viewbench.methods import Task
from viewbench.methods.weighting.average import Average
from viewbench.methods.weighting.carg import Carg, jensen_shannon

TASK = Task((1, 1, 1), classes=3, rows=1)


def fuse(logits, present=None, **settings):
    batch = batch_of([0] * logits.shape[1], len(logits), present=present)
    return Carg(TASK, **settings).double().fuse(logits, batch)


def random_logits(views, rows=5):
    return 2 * torch.randn(views, rows, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def test_worked_example():
    output = fuse(WORKED_LOGITS)
    assert_close(output.signals["consensus"][:, 0], [0.33, 0.33, 0.17])
    assert_close(output.signals["uniqueness"][:, 0], [0.089959, 0.083037, 0.284223])
    assert_close(output.view_weights[:, 0], [0.368508, 0.311522, 0.319970])
    assert_close(output.log_probs.exp()[0], [0.487508, 0.247577, 0.264915])


@pytest.mark.parametrize(
    ("lambda_aux", "lambda_cal", "loss"),
    [(0, 0, 0.718449), (1, 0, 0.718449 + 1.056695), (0, 1, 0.718449 + 0.001874), (0.6, 1, 1.354340)],
)
def test_worked_losses(lambda_aux, lambda_cal, loss):
    carg = Carg(TASK, lambda_aux=lambda_aux, lambda_cal=lambda_cal)
    assert_close(carg.loss(fuse(WORKED_LOGITS), batch_of([0])), loss)


def test_without_its_three_factors_it_is_averaging():
    logits = random_logits(3)
    averaged = Average(TASK).fuse(logits, batch_of([0] * 5))
    assert_close(fuse(logits, alpha=0, beta=0, gamma=0).log_probs, averaged.log_probs)


def test_with_two_views_only_confidence_counts():
    logits = random_logits(2)
    confidence = logits.softmax(-1).amax(-1)
    assert_close(fuse(logits).view_weights, confidence / confidence.sum(0))


def test_temperature_divides_the_exponents():
    logits = random_logits(3)
    assert_close(fuse(logits, temperature=2).log_probs, fuse(logits, alpha=0.5, beta=0.5, gamma=1).log_probs)


def test_entropy_confidence():
    entropy = -sum(p * math.log(p) for p in (0.7, 0.2, 0.1))
    assert_close(
        fuse(WORKED_LOGITS, confidence="entropy").signals["confidence"][0, 0], 1 - entropy / math.log(3)
    )


def test_a_missing_view_is_as_if_it_did_not_exist():
    logits = random_logits(4, rows=1)
    assert_close(fuse(logits, present=[[1], [0], [1], [1]]).log_probs, fuse(logits[[0, 2, 3]]).log_probs)


def test_sure_views_that_disagree_keep_finite_gradients_in_single_precision():
    logits = (500 * torch.eye(3)[:, None]).requires_grad_()
    carg, batch = Carg(TASK), batch_of([0])
    carg.loss(output := carg.fuse(logits, batch), batch).backward()
    assert_close(output.view_weights[:, 0], [1 / 3] * 3)
    assert logits.grad.isfinite().all()


def test_the_divergence_has_its_exact_gradient():
    p, q = tensor([0.7, 0.2, 0.1]).requires_grad_(), tensor([0.1, 0.3, 0.6]).requires_grad_()
    assert torch.autograd.gradcheck(lambda p, q: jensen_shannon(p, p.log(), q), (p, q))
