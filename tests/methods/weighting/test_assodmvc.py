import numpy as np
import pytest
import torch
from reference import WORKED_LOGITS, assert_close, tensor

from viewbench.contract import toy
from viewbench.methods import Batch, Task, TrainingSet
from viewbench.methods.parts import view_graph
from viewbench.methods.parts.view_graph import adjacency, view_dissimilarity
from viewbench.methods.parts.views import distribution_uniformity, relative_calibration, weighted_sum
from viewbench.methods.weighting.assodmvc import AssoDmvc
from viewbench.training.fitting import Order, fit

ALL_PRESENT = torch.ones(3, 1, dtype=torch.bool)
LINES = tensor([[0, 1, 3], [0, 2, 3], [0, 5, 1]])[..., None]  # three views of three rows, one feature each


def rows_of(views, present=None):
    present = torch.ones(views.shape[:2], dtype=torch.bool) if present is None else present
    return TrainingSet(views.shape[1], lambda at: Batch.of(list(views[:, at]), present[:, at]))


@pytest.mark.parametrize("block", [3, 2**22])
def test_worked_graph(block, monkeypatch):
    monkeypatch.setattr(view_graph, "DISTANCES_PER_BLOCK", block)
    rows = rows_of(LINES)
    dissimilarity = view_dissimilarity(rows, rows.whole(), normalise=False)
    assert_close(9 * dissimilarity, [[0, 4, 16], [4, 0, 16], [16, 16, 0]])
    assert_close(adjacency(dissimilarity), [[0, 0.8, 0.367544], [0.8, 0, 0.367544], [0.367544, 0.367544, 0]])


def test_the_graph_leaves_out_rows_that_lack_a_view():
    rows = rows_of(LINES, torch.tensor([[1, 1, 1], [1, 1, 0], [1, 1, 1]]).bool())
    dissimilarity = view_dissimilarity(rows, rows.whole(), normalise=False)
    assert_close(dissimilarity[0, 1:], [2 / 4, 16 / 9])


def test_normalised_distances_ignore_units():
    rows = rows_of(LINES[[0, 0]] * tensor([1, 1000])[:, None, None])
    assert_close(view_dissimilarity(rows, rows.whole(), normalise=True), torch.zeros(2, 2))


def test_worked_fusion():
    uniformity = distribution_uniformity(WORKED_LOGITS.exp())
    weights = relative_calibration(uniformity, ALL_PRESENT)
    assert_close(uniformity[:, 0], [0.244444, 0.177778, 0.311111])
    assert_close(weights[:, 0], [1, 0.64, 1])
    assert_close(weighted_sum(WORKED_LOGITS, weights).softmax(-1)[0], [0.646662, 0.118563, 0.234775])


def test_uniform_views_and_lone_views_get_full_weight():
    assert_close(relative_calibration(torch.zeros(3, 1), ALL_PRESENT)[:, 0], [1, 1, 1])
    lone = torch.tensor([[False], [True], [False]])
    assert_close(relative_calibration(tensor([[0.3], [0.1], [0.2]]), lone)[:, 0], [0, 1, 0])


@pytest.mark.parametrize(("form", "gate_acts"), [("default", False), ("printed", True)])
def test_normalisation_divides_the_gate_out_of_the_released_network(form, gate_acts):
    torch.manual_seed(0)
    network = AssoDmvc(Task((4, 4, 4), 3, 64), hidden=0, form=form)
    batch = Batch.of(list(torch.randn(3, 64, 4)), torch.ones(3, 64, dtype=torch.bool))
    before = network(batch).log_probs.exp()
    network.relation.nodes.normal_()
    assert ((network(batch).log_probs.exp() - before).abs().max() > 5e-3) == gate_acts


def test_the_graph_modules_are_for_training_only():
    used, training_only = AssoDmvc(Task((10, 10, 10), 2, 100)).count_parameters()
    assert used == 3 * (11 * 128 + 2 * 128 + 129 * 2) + 2 * 2
    assert 190_000 < training_only < 210_000


def test_under_paper_prediction_normalises_by_the_final_networks_own_statistics():
    data = toy()
    views, rows = list(data.views.values()), np.arange(len(data))
    order = Order(AssoDmvc.resolve({"epochs": 2}, "paper"), 0, rows, data.labels)
    model, seen = fit(AssoDmvc, views, 3, [order])[0].model, []
    norm = model.method.fused_norm
    norm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    model.predict(views)
    torch.testing.assert_close(norm.running_mean, seen[0].mean(0), atol=0.01, rtol=0.02)
    torch.testing.assert_close(norm.running_var, seen[0].var(0), atol=0, rtol=0.05)
