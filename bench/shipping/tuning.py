"""The benchmark's search for settings, run for a single job."""

from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from viewbench.datasets.dataset import Dataset
from viewbench.methods import Settings
from viewbench.planning.cells import Cell
from viewbench.planning.jobs import Job
from viewbench.planning.tuning import tune
from viewbench.scheduling.local import LocalWorkers
from viewbench.scheduling.scheduler import Scheduler
from viewbench.stages.training import Training
from viewbench.storage.store import Store


def best_settings(
    job: Job, fixed: Settings, trials: int, dataset: Dataset, devices: list[str], console: Console
) -> Settings:
    """The best values of the settings that are not `fixed`. `devices` are those of `worker_devices`."""
    datasets = {job.dataset: dataset}
    with TemporaryDirectory() as folder:
        store = Store.create(Path(folder))
        with store.locked(), closing(LocalWorkers(devices, store.scratch, None)) as workers:
            scheduler = Scheduler(store, workers, datasets, console)
            run = partial(scheduler.run, Training(workers.on_gpu))
            [cell] = tune([Cell([job], job.key, fixed, trials)], datasets, store, run)
    if failures := scheduler.failures:
        console.print(
            f"{len(failures)} fits of trials failed. The first: {failures[0].cause}", soft_wrap=True
        )
    return cell.tuned[0]
