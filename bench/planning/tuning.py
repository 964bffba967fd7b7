"""Choosing settings by TPE, for each partition apart and on its own training rows alone.

Trials are ordinary jobs. A search keeps no state of its own: replayed over stored scores, it asks for the
same trials again, however many workers there are and wherever it was interrupted.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.splits import inner_splits
from viewbench.digests import digest, source_digest
from viewbench.methods import Range, Settings
from viewbench.planning.cells import Cell
from viewbench.planning.jobs import Job
from viewbench.storage.records import Record
from viewbench.storage.store import Store

ROUND = 5  # trials asked for at once. Suggestions depend on it, so it never follows the number of workers.


def tune(
    cells: Sequence[Cell], datasets: Mapping[str, Dataset], store: Store, run: Callable[[Sequence[Job]], None]
) -> list[Cell]:
    """The cells with each job's best settings. `run` brings the results of jobs into the store."""
    searches = {
        job: Search(job, job.settings if cell.declined else cell.fixed, cell.trials)
        for cell in cells
        for job in cell.jobs
    }
    unfinished = [search for search in searches.values() if not search.recall(store)]
    for search in unfinished:
        search.start(datasets[search.job.dataset])
    while jobs := [job for search in unfinished for job in search.ask()]:
        run(jobs)
        for search in unfinished:
            search.tell(store)
    return [
        replace(
            cell,
            jobs=[job.changed(searches[job].best) for job in cell.jobs],
            tuned=[searches[job].best for job in cell.jobs],
        )
        for cell in cells
    ]


class Search:
    """One job's trials. Trial 0 is the job as it stands."""

    def __init__(self, job: Job, fixed: Settings, trials: int) -> None:
        self.job, self.trials = job, trials
        self.space = {
            name: each for name, each in job.method.search_space(job.settings).items() if name not in fixed
        }
        self.key = digest(job.key, self.space, trials, source_digest(tune))
        self.best: Settings = {name: job.settings[name] for name in self.space}
        self._errors: list[float] = []
        self._asked: list[tuple[Any, Settings, list[Job]]] = []

    def recall(self, store: Store) -> bool:
        """Whether the outcome is known already."""
        if self.space and store.has("tuning", self.key):
            self.best = store.read("tuning", self.key).info["best"]
            return True
        return not self.space

    def start(self, dataset: Dataset) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        partition = self.job.partition
        splits = inner_splits(
            partition.as_trained(dataset), partition.train, partition.scheme, partition.seed
        )
        self._validations = [self.job.on(partition.inner(split), "trial") for split in splits]
        self._distributions = {
            name: _distribution(each, self.best[name]) for name, each in self.space.items()
        }
        sampler = optuna.samplers.TPESampler(
            seed=partition.seed * 1000 + partition.fold,
            n_startup_trials=ROUND,
            multivariate=True,
            constant_liar=True,
        )
        self._study = optuna.create_study(sampler=sampler, direction="minimize")
        self._study.enqueue_trial(
            {name: _within(self._distributions[name], each) for name, each in self.best.items()}
        )

    def ask(self) -> list[Job]:
        """The jobs of the next round; none when the budget is spent."""
        done, self._asked = len(self._errors), []
        for number in range(done, min(done + ROUND, self.trials)):
            trial = self._study.ask(self._distributions)
            changes = {name: _rounded(value) for name, value in trial.params.items()} if number else self.best
            jobs = [each.changed(changes, f"trial {number}") for each in self._validations]
            declined = any(job.method.declines(job.task, job.settings) for job in jobs)
            self._asked.append((trial, changes, [] if declined else jobs))
        return [job for *_, jobs in self._asked for job in jobs]

    def tell(self, store: Store) -> None:
        for trial, changes, jobs in self._asked:
            error = _validation_error([store.read("jobs", job.key, arrays=False) for job in jobs])
            if error < min(self._errors, default=np.inf):
                self.best = changes
            self._errors.append(error)
            self._study.tell(trial, error)
        # After a failed trial the outcome is not kept, so that the next run tries that trial again.
        if self._asked and len(self._errors) == self.trials and np.isfinite(self._errors).all():
            outcome = {"status": "ok", "best": self.best, "validation_errors": self._errors}
            store.write([Record("tuning", self.key, self.job.describe() | outcome)])


def _validation_error(records: Sequence[Record]) -> float:
    """The error rate, with a trace of the log-loss to settle the many ties. Infinite if any fold failed."""
    if not records or not all(record.ok for record in records):
        return np.inf
    metrics = [record.info["metrics"] for record in records]
    errors = [1 - each["accuracy"] + 1e-4 * each["nll"] for each in metrics]
    return float(np.average(errors, weights=[record.info["test_rows"] for record in records]))


def _distribution(search: Range | tuple[Any, ...], default: Any) -> Any:
    """Wide enough to hold the default, which is a trial like any other."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if not isinstance(search, Range):
        return CategoricalDistribution(list(dict.fromkeys([*search, default])))
    low, high = min(search.low, default), max(search.high, default)
    if search.log and low <= 0:
        low = search.low
    if isinstance(default, int):
        return IntDistribution(int(low), int(high), log=search.log)
    return FloatDistribution(low, high, log=search.log)


def _within(distribution: Any, default: Any) -> Any:
    """A logarithmic range cannot hold a default of zero, so TPE learns of that trial at its lower end."""
    return max(default, distribution.low) if hasattr(distribution, "low") else default


def _rounded(value: Any) -> Any:
    """Three digits, so that a chosen setting can be read and typed again exactly."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
