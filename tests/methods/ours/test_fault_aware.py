import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from viewbench.contract import toy
from viewbench.datasets.scaling import Scaling
from viewbench.datasets.splits import outer_splits
from viewbench.methods import Batch, Task
from viewbench.methods.ours.average_augmented import AverageAugmented
from viewbench.methods.ours.fault_aware import FaultAware
from viewbench.methods.ours.gate import Gate, Opinions
from viewbench.methods.ours.novelty import Novelty
from viewbench.planning.jobs import Partition
from viewbench.training.fitting import fit


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def opinions(answers, classes):
    """Of views that are sure of `answers` (V, B)."""
    present = torch.ones(answers.shape, dtype=torch.bool)
    return Opinions((5.0 * one_hot(answers, classes)).log_softmax(-1), present.float(), present)


def new_gate(views, classes):
    gate = Gate(views, classes)
    gate.prior += 1 / classes
    return gate


def test_augmentation_hits_one_view_of_its_share_of_rows_and_leaves_each_row_a_view():
    network, views = AverageAugmented(Task((4, 4), 2, 100)), [torch.zeros(100, 4)] * 2
    whole = network.augment(Batch.of(views, torch.ones(2, 100, dtype=torch.bool)))
    noised = torch.stack(whole.views).any(-1).sum(0)
    assert (noised.sum(), noised.max(), (~whole.present).sum()) == (15, 1, 10)
    assert torch.stack(whole.views).abs().max() < 3
    lone = torch.tensor([[True], [False]]).expand(2, 100)
    assert torch.equal(network.augment(Batch.of(views, lone)).present, lone)


def test_the_control_has_the_same_augmentation():
    batch, batches = Batch.of([torch.zeros(40, 4)] * 2, torch.ones(2, 40, dtype=torch.bool)), []
    for network in [method(Task((4, 4), 2, 40)) for method in (AverageAugmented, FaultAware)]:
        torch.manual_seed(1)
        batches.append(network.augment(batch))
    torch.testing.assert_close(*batches)


@pytest.mark.parametrize(("rows", "width"), [(400, 12), (60, 1000)])
def test_fresh_rows_are_familiar_and_noisy_ones_novel(rows, width):
    x, novelty = torch.randn(2 * rows, 3) @ torch.randn(3, width), Novelty()
    x += 0.3 * torch.randn_like(x)
    novelty.fit(x[:rows])
    assert novelty(x[rows:]).median() == 0
    assert novelty(x[rows:] + 2 * torch.randn(rows, width)).median() > 1


def test_a_view_that_contradicts_its_peers_loses_its_weight():
    verdict = new_gate(3, 4)(opinions(torch.tensor([[0, 0], [0, 0], [0, 3]]), 4))
    assert verdict.log_probs.argmax(1).tolist() == [0, 0]
    assert verdict.view_weights[2].tolist() == pytest.approx([1 / 3, 0.1], abs=0.1)


def test_a_view_that_is_sure_but_wrong_on_held_out_rows_loses_its_say():
    labels, gate = torch.randint(4, (200,)), new_gate(2, 4)
    held_out = opinions(torch.stack([torch.randint(4, (200,)), labels]), 4)
    gate.fit(held_out, labels, swap_weight=0.4)
    assert gate.says.softmax(0)[1] > 0.7
    assert torch.equal(gate(held_out).log_probs.argmax(1), labels)


def test_a_fitted_model_turns_away_from_a_noisy_view():
    data = toy()
    partition = Partition.of(data, "holdout", 0, 0, outer_splits(data, "holdout", 0)[0])
    first, *others = views = list(data.views.values())
    order = partition.order(data, FaultAware, FaultAware.resolve({"epochs": 15}))
    model = fit(FaultAware, views, 3, [order])[0].model
    noisy = first + 5 * first.std(0) * torch.randn(first.shape).numpy()
    before, after = (np.median(model.predict([x, *others])["view_weights"][0]) for x in (first, noisy))
    assert after < before / 2


def test_a_noised_reading_is_clipped_as_a_real_one_is(monkeypatch):
    monkeypatch.setattr("viewbench.methods.ours.average_augmented.NOISE", (2.0, 2.0))
    monkeypatch.setattr(torch, "randn", lambda *shape, device: torch.ones(shape))
    batch = Batch.of([torch.zeros(20, 1)], torch.ones(1, 20, dtype=torch.bool))
    noised = AverageAugmented(Task((1,), 2, 20)).augment(batch).views[0][:1]
    scaling = Scaling.fit(torch.tensor([[-1.0], [1.0]]), torch.arange(2), "standard")
    torch.testing.assert_close(noised, scaling.apply(2 / scaling.gain[None], "standard"))
