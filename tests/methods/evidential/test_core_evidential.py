import pytest
import torch
from reference import EVIDENCE, GOLDEN, LABELS, assert_close, batch_of, logits_for, tensor

from viewbench.methods import Task
from viewbench.methods.evidential.ecml import Ecml, conflict
from viewbench.methods.evidential.etmc import Etmc
from viewbench.methods.evidential.tmc import Tmc
from viewbench.methods.parts.dirichlet import dempster

TASK = Task((3, 3, 3), classes=3, rows=4)
BATCH = batch_of(LABELS)
WITHOUT_SECOND = batch_of(LABELS, present=[[1] * 4, [0] * 4, [1] * 4])


@pytest.mark.parametrize("method", [Tmc, Ecml])
def test_golden_fusion_and_loss(method):
    network, golden = method(TASK), GOLDEN[method.name]
    output = network.fuse(logits_for(EVIDENCE), BATCH)
    assert_close(output.extras["fused"], golden["fused_evidence"])
    assert_close(output.uncertainty, golden["uncertainty"])
    for epoch, loss in golden["loss_by_epoch"].items():  # these two count epochs from 1
        assert_close(network.loss(output, batch_of(LABELS, epoch=int(epoch) - 1)), loss)


def test_tmc_golden_gradient():
    evidence = EVIDENCE.clone().requires_grad_()
    Tmc(TASK).opinion_loss(dempster(evidence), evidence, batch_of(LABELS, epoch=24)).backward()
    assert_close(evidence.grad, GOLDEN["tmc"]["grad_evidence_epoch_25"])


def test_tmc_without_a_view():
    output = Tmc(TASK).fuse(logits_for(EVIDENCE), WITHOUT_SECOND)
    assert_close(output.extras["fused"], GOLDEN["tmc"]["fused_evidence_views_0_2"])


def etmc_with_golden_evidence():
    """Each head passes its view through, and the pseudo-view's maps the four rows to their golden logits."""
    network, logits = Etmc(TASK, hidden=0).double(), logits_for(EVIDENCE)
    wanted = logits_for(tensor(GOLDEN["inputs"]["pseudo_evidence"]))
    weights = [*[torch.eye(3)] * 3, (torch.cat(list(logits), 1).pinverse() @ wanted).T]
    with torch.no_grad():
        for head, weight in zip([*network.heads, network.pseudo_head], weights, strict=True):
            head.weight.copy_(weight)
            head.bias.zero_()
    return network, list(logits)


def test_etmc_golden_fusion_and_loss():
    (network, views), golden = etmc_with_golden_evidence(), GOLDEN["etmc"]
    output = network(BATCH._replace(views=views))
    assert_close(output.extras["fused"], golden["fused_evidence"])
    assert_close(output.uncertainty, golden["uncertainty"])
    for epoch, loss in golden["loss_by_epoch"].items():
        assert_close(network.loss(output, batch_of(LABELS, epoch=int(epoch))), loss)


def test_etmc_drops_the_pseudo_view_from_incomplete_rows():
    network, views = etmc_with_golden_evidence()
    output = network(WITHOUT_SECOND._replace(views=views))
    assert_close(output.extras["fused"], GOLDEN["tmc"]["fused_evidence_views_0_2"])


@pytest.mark.parametrize(("method", "parameters"), [(Tmc, 19_500), (Etmc, 38_800)])
def test_parameters_on_the_shape_of_leaves(method, parameters):
    assert method(Task((64, 64, 64), 100, 1280), **method.paper).count_parameters() == (parameters, 0)


def test_ecml_golden_conflict():
    assert_close(conflict(EVIDENCE, BATCH.present).mean(), GOLDEN["ecml"]["conflict_loss"])


def test_ecml_depends_on_the_order_of_views_unless_it_takes_the_mean():
    backwards = EVIDENCE.flip(0)
    assert_close(Ecml(TASK).combine(backwards, BATCH), GOLDEN["ecml"]["fused_evidence_reversed_views"])
    assert_close(Ecml(TASK, rule="mean").combine(backwards, BATCH), EVIDENCE.mean(0))


def test_ecml_folds_over_the_views_present():
    output = Ecml(TASK).fuse(logits_for(EVIDENCE), WITHOUT_SECOND)
    assert_close(output.extras["fused"], EVIDENCE[[0, 2]].mean(0))
