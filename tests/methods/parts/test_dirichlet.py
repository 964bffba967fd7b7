import numpy as np
import pytest
import torch
from reference import EVIDENCE, GOLDEN, LABELS, assert_close, tensor
from scipy.special import polygamma

from viewbench.methods.parts.dirichlet import dempster, dirichlet_loss, probabilities


def test_golden_terms():
    cross_entropy, whole = (dirichlet_loss(EVIDENCE, LABELS, tensor(weight)) for weight in (0, 1))
    assert_close(cross_entropy, GOLDEN["dirichlet_loss"]["ace"])
    assert_close(whole - cross_entropy, GOLDEN["dirichlet_loss"]["kl"])


def test_the_closed_form_gradient_is_that_of_the_value():
    evidence = EVIDENCE.clone().requires_grad_()
    assert torch.autograd.gradcheck(lambda e: dirichlet_loss(e, LABELS, tensor(0.7)), evidence, atol=1e-6)


@pytest.mark.parametrize("size", [1e-3, 1, 1e3, 1e5, 1e9])
def test_single_precision_gradients_do_not_cancel_at_large_evidence(size):
    evidence = (size * torch.tensor([[3.0, 1.0, 0.5, 0.01]])).requires_grad_()
    dirichlet_loss(evidence, torch.tensor([0]), torch.tensor(1.0)).backward()

    alpha = evidence[0].detach().double().numpy() + 1
    rest = alpha[1:].sum() + 1
    exact = polygamma(1, alpha.sum()) + (alpha - 1) * polygamma(1, alpha) - (rest - 4) * polygamma(1, rest)
    exact[0] = polygamma(1, alpha.sum()) - polygamma(1, alpha[0])
    np.testing.assert_allclose(evidence.grad[0], exact, rtol=1e-4)


def test_dempster_survives_opposed_views_and_many_views():
    opposed = torch.tensor([[[1e8, 0.0]], [[0.0, 1e8]]])
    assert_close(probabilities(dempster(opposed)), [[0.5, 0.5]])
    many = torch.tensor([[[40.0, 38.0]]]).expand(60, 1, 2)
    odds = (21 / 20) ** 60
    assert_close(probabilities(dempster(many)), [[odds / (1 + odds), 1 / (1 + odds)]], tolerance=1e-4)
