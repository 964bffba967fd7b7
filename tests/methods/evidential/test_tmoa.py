import pytest
import torch
from reference import EVIDENCE, LABELS, assert_close, batch_of, logits_for
from scipy.spatial.distance import jensenshannon
from torch.distributions import Dirichlet
from torch.nn.functional import one_hot

from viewbench.methods import Task
from viewbench.methods.evidential.tmoa import Tmoa, divergence, expected_squared_error
from viewbench.methods.parts.dirichlet import probabilities


def test_adds_the_evidence_of_the_views_present():
    batch = batch_of(LABELS, present=[[1] * 4, [0] * 4, [1] * 4])
    output = Tmoa(Task((1, 1, 1), 3, 4)).fuse(logits_for(EVIDENCE), batch)
    assert_close(output.extras["fused"], EVIDENCE[0] + EVIDENCE[2])


def test_squared_error_is_bias_plus_variance():
    belief = Dirichlet(EVIDENCE[0] + 1)
    expected = ((one_hot(LABELS) - belief.mean) ** 2 + belief.variance).sum(1)
    assert_close(expected_squared_error(EVIDENCE[0], LABELS), expected)


@pytest.mark.parametrize("views", [[0, 1, 2], [0, 2], [1]])
def test_divergence_counts_ordered_pairs_of_the_views_present(views):
    probs, present = probabilities(EVIDENCE), torch.zeros(3, 4, dtype=torch.bool)
    present[views] = True
    total = sum(jensenshannon(probs[v], probs[w], base=2, axis=1) ** 2 for v in views for w in views)
    assert_close(divergence(probs, present), total / max(len(views) - 1, 1))
