"""What workers do with jobs. Training comes first; the other stages evaluate a stored fit, now or later."""

import platform
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.faults import Fault
from viewbench.datasets.splits import Split
from viewbench.digests import digest, source_digest
from viewbench.evaluation.scoring import DivergedError, inner_workings, score
from viewbench.evaluation.stress import conditions, stress
from viewbench.evaluation.timing import time_inference
from viewbench.methods import Network
from viewbench.planning.jobs import Job
from viewbench.storage.records import Kind, Record
from viewbench.training.fitting import Fit, fit_shared, read_out
from viewbench.training.model import Arrays, Model

Stored = Mapping[str, Record]  # by key


class Stage:
    """Turns jobs of one dataset into records. It runs in a worker, and touches no file."""

    kind: ClassVar[Kind]
    verb: ClassVar[str]
    alone: ClassVar[bool] = False  # nothing else may run beside it
    most_jobs = 16  # in one task, counting those that share a fit once

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        raise NotImplementedError

    def group(self, job: Job) -> Hashable:
        """Jobs of one group can be done together."""
        return job.dataset

    def needs(self, job: Job) -> tuple[Kind, str]:
        """The record that `run` finds in `stored`, if the store has it."""
        return "jobs", job.key

    def cost(self, job: Job) -> float:
        """Roughly its seconds, to order the work and to estimate the time left."""
        return 1

    def current(self) -> dict[str, Any]:
        """What a stored record's info must hold for it to stand."""
        return {}

    def succeeded(self, job: Job, info: dict[str, Any], arrays: Arrays | None = None) -> Record:
        return Record(
            self.kind, job.key, job.describe() | self.current() | info | {"status": "ok"}, arrays or {}
        )

    def failed(self, job: Job, error: str) -> Record:
        return Record(self.kind, job.key, job.describe() | {"status": "failed", "error": error})


class Training(Stage):
    kind, verb = "jobs", "Training"

    def __init__(self, on_gpu: bool) -> None:
        # A processor gains nothing once a stack has outgrown its cache. A GPU idles until it is large.
        self.most_jobs = 128 if on_gpu else 10

    def group(self, job: Job) -> Hashable:
        method = job.fitting.method
        apart = job.partition.key if not issubclass(method, Network) else None  # solvers do not stack
        return job.dataset, method, job.task, apart, *method.structural(job.settings).values()

    def needs(self, job: Job) -> tuple[Kind, str]:
        return "fits", job.fitting.key

    def cost(self, job: Job) -> float:
        task, settings = job.task, job.settings
        inputs, width = sum(task.widths), settings.get("hidden") or task.classes
        per_row = 6e-11 * inputs * width + 1e-8 * task.views * (width + task.classes) + 1e-6
        return float(per_row * task.rows * settings.get("epochs", 100))

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        views, classes = list(dataset.views.values()), len(dataset.classes)
        fittings = {job.fitting.key: job.fitting for job in jobs}
        fits = {key: _restored_fit(fittings[key], record, device) for key, record in stored.items()}
        if fresh := [each for key, each in fittings.items() if key not in fits]:
            orders = [each.partition.order(dataset, each.method, each.settings) for each in fresh]
            fits.update(
                zip(
                    (each.key for each in fresh),
                    fit_shared(fresh[0].method, views, classes, orders, device),
                    strict=True,
                )
            )

        by_method = defaultdict(list)
        for job in jobs:
            by_method[job.method].append(job)
        records = []
        for method, own in by_method.items():
            orders = [job.partition.order(dataset, method, job.settings) for job in own]
            readouts = read_out(method, views, orders, [fits[job.fitting.key] for job in own])
            records += [self._scored(job, each, dataset) for job, each in zip(own, readouts, strict=True)]

        succeeded = {record.key for record in records if record.ok}
        shared = {
            job.fitting.key
            for job in jobs
            if job.fitting is not job and job.purpose == "result" and job.key in succeeded
        }
        for key in shared - stored.keys():
            info = {"status": "ok", "train_seconds": fits[key].seconds}
            records.append(Record("fits", key, info, fits[key].arrays | fits[key].model.state()))
        return records

    def _scored(self, job: Job, fit: Fit, dataset: Dataset) -> Record:
        views, partition = list(dataset.views.values()), job.partition
        try:
            metrics, arrays = score(fit.model, views, partition.test, partition.test_labels)
        except DivergedError as error:
            return self.failed(job, str(error))
        params, training_params = fit.model.method.count_parameters()
        info = {
            "metrics": metrics,
            "params": params,
            "training_params": training_params,
            "train_seconds": fit.seconds,
        }
        info |= {
            "device": _hardware(fit.model.device),
            "versions": _versions(),
            "unstacked_because": fit.unstacked_because,
        }
        if job.purpose == "trial":
            return self.succeeded(job, info)
        if partition.seed == partition.fold == 0:
            arrays |= inner_workings(fit.model, views, arrays["rows"])
        return self.succeeded(
            job, info, arrays | fit.arrays | fit.model.checked_state(job.settings, views, partition.train)
        )


class Timing(Stage):
    kind, verb, alone = "timing", "Timing", True

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        views = list(dataset.views.values())
        times = [
            time_inference(_restored(job, stored[job.key], device), views, job.partition.test) for job in jobs
        ]
        return [
            self.succeeded(job, {"metrics": each, "device": _hardware(device)})
            for job, each in zip(jobs, times, strict=True)
        ]


class Stress(Stage):
    kind, verb = "stress", "Stressing"

    def __init__(self, faults: Mapping[str, Fault], datasets: Mapping[str, Dataset]) -> None:
        self.faults = dict(faults)
        self._views = {name: list(dataset.views) for name, dataset in datasets.items()}
        sources = {name: (source_digest(each.apply), each.severities) for name, each in faults.items()}
        self._suite = digest(sources, source_digest(stress))

    def group(self, job: Job) -> Hashable:
        return job.dataset, job.partition.key

    def current(self) -> dict[str, Any]:
        return {"suite": self._suite}

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        partition, models = jobs[0].partition, [_restored(job, stored[job.key], device) for job in jobs]
        results = stress(models, self.faults, dataset, Split(partition.train, partition.test), partition.seed)
        return [
            self.succeeded(job, {"conditions": rows}, arrays)
            for job, (rows, arrays) in zip(jobs, results, strict=True)
        ]

    def failed(self, job: Job, error: str) -> Record:
        """With a row of blanks for each condition, so that no mean leaves the job out in silence."""
        record = super().failed(job, error)
        record.info["conditions"] = [
            each._asdict() for each in conditions(self.faults, self._views[job.dataset])
        ]
        return record


def _restored(job: Job, record: Record, device: torch.device) -> Model:
    return Model.restore(job.method, job.task, job.settings, record.arrays, device)


def _restored_fit(job: Job, record: Record, device: torch.device) -> Fit:
    return Fit(
        _restored(job, record, device), record.info["train_seconds"], {"curve": record.arrays["curve"]}
    )


def _hardware(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: version(name) for name in ("viewbench", "torch", "numpy", "scikit-learn")
    }
