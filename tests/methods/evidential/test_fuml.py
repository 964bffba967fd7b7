import torch
from reference import GOLDEN, LABELS, assert_close, batch_of, tensor

from viewbench.methods import Task
from viewbench.methods.evidential.fuml import Fuml, membership

OFFICIAL, TASK = GOLDEN["fuml"], Task((1, 1, 1), 3, 4)
LOGITS, BATCH = tensor(OFFICIAL["logits"]), batch_of(LABELS)


def test_membership():
    assert_close(membership(LOGITS), OFFICIAL["membership"])


def test_training():
    fuml = Fuml(TASK)
    output = fuml.fuse(LOGITS, BATCH)
    assert_close(output.extras["fused"], OFFICIAL["fused_credibility_train"])
    assert_close(fuml.loss(output, BATCH), OFFICIAL["loss"])


def test_prediction_reads_no_label():
    output = Fuml(TASK).eval().fuse(LOGITS, batch_of([2, 0, 1, 0]))
    assert_close(output.extras["fused"], OFFICIAL["fused_credibility_test"])
    assert_close(output.uncertainty, OFFICIAL["uncertainty_test"])
    assert torch.equal(output.log_probs.argsort(), output.extras["fused"].argsort())


def test_a_missing_view_counts_for_nothing():
    fuml = Fuml(TASK).eval()
    masked = fuml.fuse(LOGITS, batch_of(LABELS, present=[[1] * 4, [0] * 4, [1] * 4]))
    assert_close(masked.log_probs, fuml.fuse(LOGITS[[0, 2]], batch_of(LABELS, views=2)).log_probs)


def test_gradients_are_finite_at_zero_and_at_certainty():
    fuml, logits = Fuml(TASK), torch.tensor([[[0.0, 0, 0], [7, 0, 0], [0, 7, 0], [-1, -1, -1]]] * 3)
    fuml.loss(fuml.fuse(logits.requires_grad_(), BATCH), BATCH).backward()
    assert logits.grad.isfinite().all()


def test_has_the_published_size_on_pie():
    fuml = Fuml(Task((484, 256, 279), 68, 544), **Fuml.paper)
    assert fuml.count_parameters() == (826_800, 0)
