"""These need a GPU. `test_devices.py` checks what can be checked without one."""

import numpy as np
import pytest
import torch

from viewbench.contract import toy
from viewbench.methods import Network
from viewbench.planning.selection import open_registry
from viewbench.training.fitting import Order, fit
from viewbench.training.model import Model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

DATA = toy(missing=0.1)
VIEWS, ROWS = list(DATA.views.values()), np.arange(90)
METHODS = open_registry()[0]


def fitted_on_gpu(method):
    folds = [(np.setdiff1d(ROWS, held_out), held_out) for held_out in np.split(ROWS, 5)]
    orders = [Order(method.resolve({}), seed, ROWS, DATA.labels[ROWS], folds) for seed in range(2)]
    return fit(method, VIEWS, 3, orders, torch.device("cuda:0"))[0].model


@pytest.mark.parametrize("name", METHODS)
def test_a_method_learns_on_a_gpu_and_predicts_the_same_on_a_cpu(name):
    method = METHODS[name]
    model = fitted_on_gpu(method)
    probs = model.predict(VIEWS)["probs"]
    assert (probs.argmax(1) == DATA.labels)[len(ROWS) :].mean() > 0.7
    on_cpu = Model.restore(method, model.method.task, method.resolve({}), model.state())
    np.testing.assert_allclose(on_cpu.predict(VIEWS)["probs"], probs, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in METHODS if issubclass(METHODS[name], Network)])
def test_a_captured_step_gives_the_numbers_of_a_replayed_one(name, monkeypatch):
    results = []
    for switch in "01":
        monkeypatch.setenv("VIEWBENCH_CUDA_GRAPHS", switch)
        results.append(fitted_on_gpu(METHODS[name]).predict(VIEWS)["probs"])
    np.testing.assert_allclose(*results, atol=1e-3)
