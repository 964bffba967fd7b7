"""A run from start to end: plan, train, evaluate, report."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from rich.console import Console

from viewbench.datasets.faults import FAULTS
from viewbench.planning.cells import Cell, plan_cells, plan_variants
from viewbench.planning.experiment import Experiment
from viewbench.planning.jobs import Job
from viewbench.planning.label_noise import with_label_noise
from viewbench.planning.listing import list_cells
from viewbench.planning.selection import open_registry, select_datasets, select_methods, select_settings
from viewbench.planning.tuning import tune
from viewbench.reports.results import Results
from viewbench.scheduling.devices import worker_devices
from viewbench.scheduling.local import LocalWorkers
from viewbench.scheduling.scheduler import FailedJob, Scheduler
from viewbench.scheduling.stages import Stress, Timing, Training
from viewbench.storage.publishing import publish
from viewbench.storage.results import read_results
from viewbench.storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    results: Results  # of the whole folder, earlier runs included
    trained: int
    reused: int
    failures: Sequence[FailedJob]


def run_experiment(experiment: Experiment, console: Console) -> Summary:
    # All that the user can get wrong is checked here, before the folder is touched.
    registry, plugged = open_registry(experiment.plugins)
    methods = select_methods(experiment, registry, plugged)
    changes, variants = select_settings(experiment.set, methods), plan_variants(experiment, methods)
    devices = worker_devices(experiment.devices, experiment.workers)
    available, skipped = select_datasets(experiment)
    datasets = {dataset.name: dataset for dataset in available}
    cells = plan_cells(experiment, available, changes)
    for message in (*registry.broken, *(f"Skipped {reason}" for reason in skipped)):
        log.warning("%s", message)

    store = Store.create(experiment.out)
    with store.locked():
        with closing(LocalWorkers(devices, store.scratch, experiment.timeout)) as workers:
            scheduler = Scheduler(store, workers, datasets, console)
            train = partial(scheduler.run, Training(workers.on_gpu))
            if experiment.label_noise:
                cells = with_label_noise(cells, experiment.label_noise, store, train)
            if experiment.tune:
                cells = tune(cells, datasets, store, train)
            studied = [
                cell for cell in cells if cell.jobs[0].dataset in (experiment.study_datasets or datasets)
            ]
            studies = [cell.varied(variant) for cell in studied for variant in variants[cell.jobs[0].method]]
            try:
                train(_jobs(cells + studies))
            finally:
                list_cells(store, cells + studies, datasets)

            fitted = [job for job in _jobs(cells) if store.read("jobs", job.key, arrays=False).ok]
            scheduler.run(Timing(), fitted)
            if experiment.stress:
                scheduler.run(Stress(FAULTS, datasets), fitted)

        results = read_results(store)
        publish(store, results, figures=experiment.figures or bool(studies))
    return Summary(results, scheduler.trained, scheduler.reused, scheduler.failures)


def _jobs(cells: Sequence[Cell]) -> list[Job]:
    return [job for cell in cells if not cell.declined for job in cell.jobs]
