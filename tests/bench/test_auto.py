import numpy as np
import torch
from torch.nn.functional import one_hot

from viewbench import FusionClassifier
from viewbench.auto import PORTFOLIO, Auto, choose_folds
from viewbench.contract import toy
from viewbench.methods.ours.ensemble import blend, greedy_weights
from viewbench.methods.plain import forest
from viewbench.methods.registry import family
from viewbench.planning.selection import open_registry
from viewbench.training.fitting import Order, fit


def test_it_is_registered_as_one_of_ours():
    assert family(open_registry()[0].find("auto")) == "ours"


def test_weights_join_complementary_models_and_leave_out_a_useless_one():
    torch.manual_seed(0)
    labels = torch.randint(3, (2000,))
    logits = torch.randn(3, 2000, 3) + torch.tensor([1, 1, 0])[:, None, None] * one_hot(labels)
    log_probs = (logits * torch.tensor([1, 4, 1])[:, None, None]).log_softmax(-1)  # the second overconfident
    weights = greedy_weights(log_probs, labels)
    assert weights[2] == 0
    assert (blend(log_probs, weights).exp() - logits[:2].sum(0).softmax(1)).abs().mean() < 0.03


def test_the_latest_folds_are_taken_until_enough_rows_are_validated():
    in_time = [(torch.arange(end), torch.arange(end, end + 10)) for end in (10, 20, 30)]
    assert [(len(train), test[0]) for train, test in choose_folds(in_time, 15)] == [(30, 30), (20, 20)]


def test_folds_one_row_apart_are_evened_so_that_they_stack():
    folds = [(torch.arange(size), torch.arange(size, 100)) for size in (80, 81, 80)]
    assert [len(train) for train, _ in choose_folds(folds, 500)] == [80] * 3


def test_it_does_without_a_member_that_declines_and_a_class_that_its_only_fold_lacks(monkeypatch):
    monkeypatch.setattr(forest, "MAX_GIB", 0)
    data = toy(missing=0.2)
    views, rows = list(data.views.values()), np.arange(len(data))
    fold = rows[:60][data.labels[:60] < 2], rows[60:90]
    order = Order(Auto.resolve({"epochs": 5}), 0, rows, data.labels, [fold])
    model = fit(Auto, views, 3, [order])[0].model
    weighted = [method.name for method, weight in zip(PORTFOLIO, model.method.weights, strict=True) if weight]
    assert list(model.method.members) == weighted
    assert "forest" not in weighted
    assert (model.predict(views)["probs"].argmax(1) == data.labels).mean() > 0.9


def test_it_can_be_shipped(tmp_path):
    data = toy(rows=45)
    views = list(data.views.values())
    model = FusionClassifier(method="auto", settings={"epochs": 2}).fit(views, data.labels)
    model.save(tmp_path / "model")
    loaded = FusionClassifier.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(views), model.predict_proba(views), atol=1e-6)
