"""Scheduling on pretend CUDA devices. The workers are real, and no tensor goes near a card."""

import io
import os
from contextlib import closing

import pytest
import torch
from rich.console import Console
from small_runs import toy_file

from viewbench.datasets.loading import load_dataset
from viewbench.errors import InputError
from viewbench.methods.weighting.average import Average
from viewbench.planning.cells import plan_cells
from viewbench.planning.experiment import Experiment
from viewbench.scheduling.devices import worker_devices
from viewbench.scheduling.local import LocalWorkers
from viewbench.scheduling.scheduler import Scheduler
from viewbench.stages.stage import Stage
from viewbench.storage.store import Store


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, GPU-a1")  # as a batch system sets it


@pytest.mark.parametrize(
    ("devices", "workers", "cards"),
    [
        (["auto"], None, ["5", "GPU-a1"]),
        (["cuda:1"], None, ["GPU-a1"]),
        (["cuda:1", "cuda:0"], 3, ["GPU-a1", "5", "GPU-a1"]),
        (["auto"], 1, ["5"]),
        (["cpu"], 2, ["", ""]),
    ],
)
def test_cards_are_dealt_in_turn(two_cards, devices, workers, cards):
    assert worker_devices(devices, workers) == cards


@pytest.mark.parametrize(("device", "message"), [("cuda:2", "sees 2 CUDA"), ("gpu", "unknown device 'gpu'")])
def test_a_wrong_device_is_refused(two_cards, device, message):
    with pytest.raises(InputError, match=message):
        worker_devices([device], None)


def test_each_worker_sees_its_card_and_a_stack_is_halved_until_it_fits(two_cards, tmp_path):
    class Probe(Stage):
        kind, verb, most_jobs = "jobs", "Probing", 8

        def run(self, dataset, jobs, stored, device):
            seen = f"{os.getpid()} {os.environ['CUDA_VISIBLE_DEVICES']} {device} {len(jobs)}"
            with (tmp_path / "seen").open("a") as file:
                print(seen, file=file)
            if len(jobs) > 2:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return [self.succeeded(job, {}) for job in jobs]

    dataset, store = load_dataset(toy_file(tmp_path)), Store.create(tmp_path / "out")
    [cell] = plan_cells(Experiment.of(seeds=24), [dataset], {Average: {}})
    with store.locked(), closing(LocalWorkers(worker_devices(["auto"], 3), store.scratch, None)) as workers:
        scheduler = Scheduler(store, workers, {dataset.name: dataset}, Console(file=io.StringIO()))
        scheduler.run(Probe(), cell.jobs)

    seen = [line.split() for line in (tmp_path / "seen").read_text().splitlines()]
    assert sorted(card for _, card in {(pid, card) for pid, card, *_ in seen}) == ["5", "5", "GPU-a1"]
    assert {device for *_, device, _ in seen} == {"cuda:0"}
    assert sorted(int(size) for *_, size in seen) == [2] * 12 + [4] * 6 + [8] * 3
    assert all(store.has("jobs", job.key) for job in cell.jobs)
    assert not scheduler.failures
