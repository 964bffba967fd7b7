"""Whole runs, with the worker's part done in this process, where a test can watch it."""

import io
from concurrent.futures import Future

import torch
from rich.console import Console

from viewbench import runner
from viewbench.planning.experiment import Experiment


class InProcess:
    capacity, on_gpu = 1, False

    def __init__(self):
        self.tasks = []

    def share(self, dataset):
        return dataset

    def submit(self, task, dataset, stored, sharers):
        self.tasks.append(task)
        outcome = Future()
        outcome.set_result(task.stage.run(dataset, task.jobs, stored, torch.device("cpu")))
        return outcome

    def close(self):
        pass

    def jobs(self, purpose):
        trained = (task for task in self.tasks if task.stage.kind == "jobs")
        return [job for task in trained for job in task.jobs if job.purpose == purpose]


def run_here(monkeypatch, out, **options):
    """The run's summary, and its workers."""
    workers = InProcess()
    monkeypatch.setattr(runner, "_workers", lambda experiment: workers)
    experiment = Experiment.of(**{"seeds": 1, "track": False, "out": out} | options)
    return runner.run_experiment(experiment, Console(file=io.StringIO())), workers
