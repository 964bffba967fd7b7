"""Fitting a stack of jobs, and scoring each on its test rows."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.evaluation.scoring import DivergedError, inner_workings, score
from viewbench.methods import Network
from viewbench.planning.jobs import Job
from viewbench.stages.stage import Stage, Stored, hardware, restored
from viewbench.storage.records import Kind, Record
from viewbench.training.fitting import Fit, Order, fit_shared, read_out


class Training(Stage):
    kind, verb = "jobs", "Training"

    def __init__(self, on_gpu: bool) -> None:
        # A processor gains nothing once a stack has outgrown its cache. A GPU idles until it is large.
        self.most_jobs = 128 if on_gpu else 10

    def group(self, job: Job) -> tuple[object, ...]:
        method = job.fitting.method
        apart = None if issubclass(method, Network) else job.partition.key  # solvers do not stack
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
        fits = _fits(dataset, jobs, stored, device)
        records: dict[Job, Record] = {}
        for method in dict.fromkeys(job.method for job in jobs):
            own = [job for job in jobs if job.method is method]
            shared = [fits[job.fitting.key] for job in own]
            readouts = read_out(method, list(dataset.views.values()), _orders(dataset, own), shared)
            records |= {job: self._scored(job, fit, dataset) for job, fit in zip(own, readouts, strict=True)}

        # A fit that other methods can read out is kept on its own, for those that a later run asks for.
        sound = [job for job in jobs if records[job].ok and job.purpose == "result"]
        kept = {job.fitting.key for job in sound if job.fitting is not job} - stored.keys()
        return [*records.values(), *(_fit_record(key, fits[key]) for key in kept)]

    def _scored(self, job: Job, fit: Fit, dataset: Dataset) -> Record:
        views, partition, model = list(dataset.views.values()), job.partition, fit.model
        try:
            metrics, arrays = score(model, views, partition.test, partition.test_labels)
        except DivergedError as error:
            return self.failed(job, str(error))
        params, training_params = model.method.count_parameters()
        info = {
            "metrics": metrics,
            "params": params,
            "training_params": training_params,
            "train_seconds": fit.seconds,
            "device": hardware(model.device),
            "versions": _versions(),
            "unstacked_because": fit.unstacked_because,
        }
        if job.purpose == "trial":
            return self.succeeded(job, info)
        if partition.seed == partition.fold == 0:
            arrays |= inner_workings(model, views, arrays["rows"])
        weights = model.checked_state(job.settings, views, partition.train)
        return self.succeeded(job, info, arrays | fit.arrays | weights)


def _fits(dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device) -> dict[str, Fit]:
    """By key, the fits that the jobs read out: from the store where it has them, and else trained now."""
    fittings = {job.fitting.key: job.fitting for job in jobs}
    fits = {
        key: Fit(
            restored(fittings[key], stored, device),
            each.info["train_seconds"],
            {"curve": each.arrays["curve"]},
        )
        for key, each in stored.items()
    }
    if due := [job for key, job in fittings.items() if key not in fits]:
        views, orders = list(dataset.views.values()), _orders(dataset, due)
        trained = fit_shared(due[0].method, views, len(dataset.classes), orders, device)
        fits |= {job.key: fit for job, fit in zip(due, trained, strict=True)}
    return fits


def _orders(dataset: Dataset, jobs: Sequence[Job]) -> list[Order]:
    return [job.partition.order(dataset, job.method, job.settings) for job in jobs]


def _fit_record(key: str, fit: Fit) -> Record:
    return Record("fits", key, {"status": "ok", "train_seconds": fit.seconds}, fit.arrays | fit.model.state())


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("viewbench", "torch", "numpy", "scikit-learn")}
    return {"python": platform.python_version(), **libraries}
