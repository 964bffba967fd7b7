import pytest
import torch
from reference import assert_close
from solving import clusters, rows_of

from viewbench.methods import Task
from viewbench.methods.feature.attention import Attention
from viewbench.methods.feature.concat import Concat
from viewbench.methods.feature.gated import Gated
from viewbench.methods.feature.low_rank import LowRank

VIEWS, _ = clusters(3, rows=6, widths=(3, 5))
TASK = Task((3, 5), 3, 6)


@pytest.mark.parametrize(
    ("method", "settings"),
    [(Concat, {}), (Gated, {}), (Gated, {"gate": "sigmoid"}), (Attention, {}), (LowRank, {})],
)
def test_a_view_counts_only_where_it_is_present(method, settings):
    model, present = method(TASK, **settings).eval(), torch.tensor([[True] * 6, [True, False] * 3])
    before, after = (model(rows_of([VIEWS[0], x], present)).log_probs for x in (VIEWS[1], VIEWS[1] + 9))
    assert torch.equal((before != after).any(1), present[1])


def test_two_gated_views_are_the_published_unit():
    model = Gated(TASK, hidden=0, width=4).eval()
    first, second = model.projections(VIEWS)
    gate = (torch.cat([first, second], 1) @ torch.sub(*model.gates.weight.chunk(2)).T).sigmoid()
    unit = gate * first.tanh() + (1 - gate) * second.tanh()
    assert_close(model(rows_of(VIEWS)).log_probs, model.head(unit).log_softmax(1))


def test_attention_is_a_softmax_of_additive_scores():
    model = Attention(TASK).eval()
    features = torch.stack(model.encode(rows_of(VIEWS)))
    weights = ((features @ model.key.weight.T + model.key.bias).tanh() @ model.query.weight.T).softmax(0)
    assert_close(model(rows_of(VIEWS)).log_probs, model.head((weights * features).sum(0)).log_softmax(1))


def test_low_rank_equals_the_full_tensor_on_the_outer_product():
    model = LowRank(TASK, hidden=0, rank=2).eval()
    factors = [torch.cat([f.bias[:, None], f.weight], 1).unflatten(0, (2, 3)) for f in model.factors]
    full = torch.einsum("r,rki,rkj->kij", model.rank_weights[:, 0], *factors)
    padded = [torch.cat([torch.ones(6, 1), x.tanh() / x.shape[1] ** 0.5], 1) for x in VIEWS]
    logits = torch.einsum("kij,bi,bj->bk", full, *padded) + model.bias
    assert_close(model(rows_of(VIEWS)).log_probs, logits.log_softmax(1))
