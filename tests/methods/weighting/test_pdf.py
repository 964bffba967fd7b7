import torch
from reference import WORKED_LOGITS, assert_close, batch_of, tensor

from viewbench.methods import Output, Task
from viewbench.methods.weighting.pdf import ConfidenceHead, Pdf

CONFIDENCE = tensor([[0.8], [0.6], [0.3]])
TASK = Task((1, 1, 1), 3, 1)


def weights(scores, present=(True, True, True), training=False):
    return Pdf(TASK).train(training).weigh(scores, WORKED_LOGITS, torch.tensor(present)[:, None])[:, 0]


def test_worked_example():
    assert_close(weights(CONFIDENCE.logit(), training=True), [0.482761, 0.340725, 0.176514])
    assert_close(weights(CONFIDENCE.logit()), [0.554976, 0.242105, 0.202919])


def test_a_lone_view_gets_all_the_weight():
    assert_close(weights(CONFIDENCE.logit(), present=(False, True, False)), [0, 1, 0])


def test_certain_views_share_the_weight():
    assert_close(weights(torch.full((3, 1), 500.0), training=True), [1 / 3] * 3)


def test_confidence_is_trained_towards_the_probability_of_the_true_class():
    output = Output(WORKED_LOGITS[0], WORKED_LOGITS, signals={"confidence": CONFIDENCE})
    assert_close(Pdf(TASK).loss(output, batch_of([0])), -tensor(0.7 * 0.7 * 0.6 * 0.1).log() + 0.1 + 0 + 0.2)


def test_the_head_equals_its_layers_in_turn():
    head, features = ConfidenceHead(4).double(), torch.linspace(-2, 2, 20).double().view(5, 4)
    assert_close(head(features), head.last(head.second(head.first(features)))[:, 0])
