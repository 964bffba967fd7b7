"""A run from start to end: plan, train, evaluate, report."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from traceback import walk_tb

from rich.console import Console

from viewbench.datasets.faults import FAULTS
from viewbench.digests import reread_sources
from viewbench.errors import InputError
from viewbench.methods import Method
from viewbench.methods.settings import MethodError
from viewbench.planning.cells import Cell, plan_cells, plan_studies, plan_variants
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
from viewbench.scheduling.tasks import Workers, sources_of
from viewbench.stages.stress import Stress
from viewbench.stages.timing import Timing
from viewbench.stages.training import Training
from viewbench.storage.publishing import publish
from viewbench.storage.results import read_results
from viewbench.storage.store import Store, scratch_of
from viewbench.tracking.tracker import Tracker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    results: Results  # of the whole folder, earlier runs included
    trained: int
    reused: int
    failures: Sequence[FailedJob]  # not those of tuning trials, which only narrow a search


def run_experiment(experiment: Experiment, console: Console) -> Summary:
    reread_sources()
    registry, plugged = open_registry(experiment.plugins)
    methods = select_methods(experiment, registry, plugged)
    for message in registry.broken:
        log.warning("%s", message)
    sources_of(methods)  # remembered from now, so that a later edit cannot pass for the code that was loaded
    with _blaming(methods):
        return _run(experiment, methods, console)


def _run(experiment: Experiment, methods: Sequence[type[Method]], console: Console) -> Summary:
    # All that the user can get wrong is checked here, before the folder is touched.
    changes, variants = select_settings(experiment.set, methods), plan_variants(experiment, methods)
    datasets, skipped = select_datasets(experiment)
    cells = plan_cells(experiment, list(datasets.values()), changes)
    for reason in skipped:
        log.warning("Skipped %s", reason)

    with closing(_workers(experiment)) as workers, ExitStack() as held:
        store = Store.create(experiment.out)
        held.enter_context(store.locked())
        around = held.enter_context(Tracker(store)).beside if experiment.track else nullcontext
        scheduler = Scheduler(store, workers, datasets, console, around)
        train = partial(scheduler.run, Training(workers.on_gpu))
        if experiment.label_noise:
            cells = with_label_noise(cells, experiment.label_noise, store, train)
        if experiment.tune:
            cells = tune(cells, datasets, store, train)
        studies = plan_studies(experiment, cells, variants)
        try:
            train(_jobs(cells + studies))
        finally:
            list_cells(store, cells + studies, datasets)

        fitted = [job for job in _jobs(cells) if store.read("jobs", job.key, arrays=False).ok]
        scheduler.run(Timing(workers.on_gpu), fitted)
        if experiment.stress:
            scheduler.run(Stress(FAULTS, datasets), fitted)

        results = read_results(store)
        publish(store, results, figures=experiment.figures or bool(studies))

    if trials := [each for each in scheduler.failures if each.job.purpose == "trial"]:
        log.warning("Tuning passed over %d fits that failed. The first: %s", len(trials), trials[0])
    failures = [each for each in scheduler.failures if each.job.purpose != "trial"]
    return Summary(results, scheduler.trained, scheduler.reused, failures)


def _workers(experiment: Experiment) -> Workers:
    if not experiment.scheduler:
        devices = worker_devices(experiment.devices, experiment.workers)
        return LocalWorkers(devices, scratch_of(experiment.out), experiment.timeout)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: pip install distributed")
    from viewbench.scheduling.cluster import ClusterWorkers

    return ClusterWorkers(experiment.scheduler, experiment.devices, experiment.workers, experiment.timeout)


@contextmanager
def _blaming(methods: Sequence[type[Method]]) -> Iterator[None]:
    """Planning calls a method's own code, such as `declines`. An error there is the method's, not ours."""
    try:
        yield
    except MethodError:
        raise
    except Exception as error:
        modules = {method.__module__ for method in methods}
        for frame, line in reversed(list(walk_tb(error.__traceback__))):
            if frame.f_globals.get("__name__") in modules:
                code, cause = frame.f_code, f"{type(error).__name__}: {error}"
                raise MethodError(f"{code.co_qualname} raised {cause} ({code.co_filename}:{line})") from error
        raise


def _jobs(cells: Sequence[Cell]) -> list[Job]:
    return [job for cell in cells if not cell.declined for job in cell.jobs]
