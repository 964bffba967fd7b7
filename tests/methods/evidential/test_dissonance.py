import pytest
import torch
from reference import EVIDENCE, LABELS, assert_close, batch_of, tensor

from viewbench.methods import Task
from viewbench.methods.evidential.dissonance import Dissonance, dissonance


def by_definition(belief):
    own, other = belief[..., :, None], belief[..., None, :] * (1 - torch.eye(belief.shape[-1]))
    balance = (1 - (own - other).abs() / (own + other)).nan_to_num(0)
    return (belief * ((other * balance).sum(-1) / other.sum(-1)).nan_to_num(0)).sum(-1)


@pytest.mark.parametrize("classes", [2, 3, 4, 7, 100])
def test_matches_the_definition_from_vacuous_to_certain(classes):
    evidence = (6 * torch.randn(2, 200, classes, generator=torch.Generator().manual_seed(0))).exp()
    evidence *= evidence > 0.1
    belief = evidence / (evidence.sum(-1, keepdim=True) + classes)
    assert_close(dissonance(belief), by_definition(belief.double()), 1e-5)


def test_only_belief_that_is_split_is_dissonant():
    assert_close(dissonance(tensor([[[0, 0, 0], [0.9, 0, 0], [0.4, 0.4, 0]]])), [[0, 0, 0.8]])


def test_discounts_each_view_by_its_dissonance():
    discount = 1 - by_definition(EVIDENCE / (EVIDENCE + 1).sum(-1, keepdim=True))
    fused = Dissonance(Task((1, 1, 1), 3, 4)).combine(EVIDENCE, batch_of(LABELS))
    assert_close(fused, (discount[..., None] * EVIDENCE).sum(0))


def test_declines_too_many_classes():
    assert "1,251 classes" in Dissonance.declines(Task((64,) * 5, 1251, 120_000), {})
    assert Dissonance.declines(Task((64,) * 3, 100, 1280), {}) is None
