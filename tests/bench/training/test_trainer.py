import random

import numpy as np
import pytest
import torch
from torch import nn

from viewbench.contract import toy
from viewbench.datasets.scaling import Scaling
from viewbench.methods import Batch, LateFusion, Network, Output, Task
from viewbench.methods.weighting.average import Average
from viewbench.planning.selection import open_registry
from viewbench.training import feed, kernels, loop, memory
from viewbench.training.fitting import Order, fit
from viewbench.training.loop import batch_sizes

DATA = toy(missing=0.1)
VIEWS = list(DATA.views.values())
NETWORKS = {name: method for name, method in open_registry()[0].items() if issubclass(method, Network)}


def fitted(method, *changes, first_seed=0):
    rows, folds = np.arange(100), [(np.arange(80), np.arange(80, 100))]
    orders = [
        Order(
            method.resolve({"epochs": 3, "batch_size": 40, **each}),
            seed,
            rows + seed,
            DATA.labels[rows + seed],
            folds,
        )
        for seed, each in enumerate(changes, first_seed)
    ]
    return fit(method, VIEWS, 3, orders)


def probs(fits):
    return np.stack([each.model.predict(VIEWS)["probs"] for each in fits])


@pytest.mark.parametrize("optimizer", ["adam", "adamw"])
@pytest.mark.parametrize("clip_norm", [0, 0.3])
def test_a_stack_trains_each_model_as_a_plain_pytorch_loop_does(optimizer, clip_norm):
    shared = {"optimizer": optimizer, "clip_norm": clip_norm, "dropout": 0, "epochs": 12}
    own = [
        shared | {"lr": 0.01, "weight_decay": 0.0},
        shared | {"lr": 0.003, "weight_decay": 0.05, "lambda_aux": 2},
    ]
    stacked = fitted(Average, *own)[1].model.method

    rows = torch.arange(1, 101)
    raw = [torch.from_numpy(view) for view in VIEWS]
    views = [Scaling.fit(x, rows, "standard").apply(x[rows], "standard") for x in raw]
    present, labels = torch.stack([~x[rows, 0].isnan() for x in raw]), torch.from_numpy(DATA.labels)[rows]
    torch.manual_seed(1)
    plain, shuffler = Average(Task(DATA.widths, 3, 100), **own[1]), np.random.default_rng(1)
    kind = torch.optim.Adam if optimizer == "adam" else torch.optim.AdamW
    adam = kind(plain.parameters(), lr=0.003, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, 12 * 3)
    for _ in range(12):
        for at in torch.from_numpy(shuffler.permutation(100)).split(40):
            batch = Batch.of([x[at] for x in views], present[:, at], labels[at])
            adam.zero_grad()
            plain.loss(plain(batch), batch).backward()
            nn.utils.clip_grad_norm_(plain.parameters(), clip_norm or torch.inf)
            adam.step()
            schedule.step()
    torch.testing.assert_close(stacked.state_dict(), plain.state_dict(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_replayed_step_gives_exactly_the_numbers_of_a_run_one(name, monkeypatch):
    monkeypatch.setattr(kernels, "mkl_is_slow", lambda: False)
    results = []
    for threshold in (0, 10**9):
        monkeypatch.setattr(loop, "STEPS_WORTH_TRACING", threshold)
        monkeypatch.setattr(loop, "CURVE_POINTS", 2)  # so that both kinds of replay run
        results.append(fitted(NETWORKS[name], {}, {"lr": 0.01, "dropout": 0.4}))
    assert results[0][0].unstacked_because == ""
    np.testing.assert_array_equal(*map(probs, results))
    np.testing.assert_array_equal(*(fits[1].arrays["curve"] for fits in results))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
@pytest.mark.parametrize("name", ["carg", "tmc", "gated"])
def test_stand_in_kernels_change_only_the_rounding(name, monkeypatch):
    monkeypatch.setattr(loop, "STEPS_WORTH_TRACING", 0)
    for limit in ("LEAST_ELEMENTS", "LEAST_MULTIPLICATIONS", "LEAST_SIDE"):
        monkeypatch.setattr(kernels, limit, 0)
    results = []
    for is_slow in (True, False):
        monkeypatch.setattr(kernels, "mkl_is_slow", lambda is_slow=is_slow: is_slow)
        results.append(probs(fitted(NETWORKS[name], {}, {})))
    assert 0 < np.abs(results[0] - results[1]).max() < 1e-4


def test_scaling_batch_by_batch_changes_nothing(monkeypatch):
    prescaled = probs(fitted(Average, {}, {}))
    monkeypatch.setattr(feed, "PRESCALED_BYTES", 0)
    np.testing.assert_array_equal(probs(fitted(Average, {}, {})), prescaled)


def test_with_little_memory_the_stack_is_split(monkeypatch):
    whole, sizes, train = probs(fitted(Average, {}, {}, {})), [], loop.train
    monkeypatch.setattr(memory, "_free_bytes", lambda device: 9_000_000)
    monkeypatch.setattr(
        "viewbench.training.fitting.train", lambda *given: sizes.append(len(given[0])) or train(*given)
    )
    np.testing.assert_allclose(probs(fitted(Average, {}, {}, {})), whole, atol=1e-5)
    assert sizes == [2, 1]


def test_the_curve_follows_training():
    curve = fitted(Average, {"epochs": 60})[0].arrays["curve"]
    assert curve.shape == (25, 3)
    assert curve[[0, -1], 0].tolist() == [1, 60]
    assert curve[-1, 1] < curve[0, 1] / 10
    assert curve[-1, 2] == 1


@pytest.mark.parametrize(
    ("rows", "sizes"), [(5, [5]), (1, [1]), (20, [10, 10]), (21, [10, 11]), (22, [10, 10, 2])]
)
def test_no_batch_has_a_single_row(rows, sizes):
    assert batch_sizes(rows, 10) == sizes


def test_the_callers_random_streams_are_left_alone():
    before = torch.get_rng_state(), random.getstate()
    fitted(Average, {}, {})
    assert torch.get_rng_state().equal(before[0])
    assert random.getstate() == before[1]


class Plain(LateFusion):
    """Ordinary PyTorch, with a hook for whatever a user might write."""

    def __init__(self, task, **settings):
        super().__init__(task, **settings)
        self.norm, self.drop = nn.BatchNorm1d(task.classes), nn.Dropout(0.1)
        self.register_buffer("total", torch.zeros(()))
        self.calls = 0

    def fuse(self, logits, batch):
        return Output((self.drop(self.norm(logits.mean(0))) * self.factor(logits, batch)).log_softmax(-1))

    def factor(self, logits, batch):
        return torch.tensor(1.0).add_(0.5)  # a literal that is changed in place


def count_calls(self, logits, batch):
    self.calls += self.training
    return 1 + self.calls / 100


def replace_a_buffer(self, logits, batch):
    if self.training:
        self.total = self.total + logits.detach().abs().mean() / 100
    return 1 + self.total


def draw_from_own_generator(self, logits, batch):
    return 1 + self.training * vars(self).setdefault("rng", np.random.default_rng(0)).random()


UNSTACKABLE = {
    "branches on the epoch": lambda self, logits, batch: 2 if batch.epoch > 3 else 1,
    "lists the epoch": lambda self, logits, batch: 1 + batch.epoch.tolist(),
    "branches on noise": lambda self, logits, batch: 2 if self.training and torch.rand(()) > 0.5 else 1,
    "selects by mask": lambda self, logits, batch: 1 + 0 * logits[batch.present].sum(),
    "draws from Python": lambda self, logits, batch: 1 + self.training * random.random(),
    "lists a random order": lambda self, logits, batch: 1 + self.training * torch.randperm(3).tolist()[0],
    "owns a generator": draw_from_own_generator,
    "counts in Python": count_calls,
    "replaces a buffer": replace_a_buffer,
}


def test_pytorchs_own_layers_stack():
    stacked = fitted(Plain, {"epochs": 12}, {"epochs": 12})
    assert stacked[1].unstacked_because == ""
    np.testing.assert_allclose(
        probs(stacked)[1:], probs(fitted(Plain, {"epochs": 12}, first_seed=1)), atol=2e-3
    )


@pytest.mark.parametrize("habit", UNSTACKABLE)
def test_code_that_cannot_be_replayed_is_trained_one_model_at_a_time(habit):
    method = type("Habit", (Plain,), {"factor": UNSTACKABLE[habit]})
    both = fitted(method, {"epochs": 10}, {"epochs": 10})
    assert both[1].unstacked_because
    np.testing.assert_array_equal(probs(both)[1:], probs(fitted(method, {"epochs": 10}, first_seed=1)))


def test_values_kept_outside_buffers_are_never_taken_from_a_stack_mate():
    class Forgetful(Plain):
        def prepare(self, rows):
            self.levels = [rows.whole().views[0][50, 0] * torch.eye(99).roll(40, 1)]  # all print alike

        def factor(self, logits, batch):
            return 5 + getattr(self, "levels", [torch.zeros(())])[0].sum() / 99

    each = fitted(Forgetful, {}, {})[1]
    assert "outside parameters and buffers" in each.unstacked_because
    with pytest.raises(ValueError, match="predicts differently once stored"):
        each.model.checked_state(Forgetful.resolve({}), VIEWS, np.arange(8))


def test_a_methods_own_error_comes_through():
    method = type("Broken", (Plain,), {"factor": lambda self, logits, batch: torch.ones(7)})
    with pytest.raises(RuntimeError, match="must match the size"):
        fitted(method, {})


def test_a_parameter_that_is_clamped_through_its_data_goes_on_learning():
    def in_place(self, batch):
        self.norm.weight.clamp_max_(1.05)

    def rebound(self, batch):
        self.norm.weight.data = self.norm.weight.data.clamp_max(1.05)

    for hook in (in_place, rebound):
        [each] = fitted(type("Clamped", (Plain,), {"after_step": hook}), {"epochs": 25})
        torch.testing.assert_close(each.model.method.norm.weight.detach(), torch.full((3,), 1.05))


def test_evaluation_mode_in_prepare_does_not_last_into_training():
    method = type("Peeks", (Plain,), {"prepare": lambda self, rows: self.eval()})
    np.testing.assert_array_equal(probs(fitted(method, {})), probs(fitted(Plain, {})))


def test_logits_passed_off_as_log_probabilities_are_refused():
    method = type("Raw", (Plain,), {"fuse": lambda self, logits, batch: Output(logits.mean(0))})
    with pytest.raises(ValueError, match="apply log_softmax"):
        probs(fitted(method, {}))
