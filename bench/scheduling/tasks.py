"""A task: the jobs that one worker does together, and how it can go wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Protocol

import cloudpickle
import torch

from viewbench.datasets.dataset import Dataset
from viewbench.methods import Method
from viewbench.planning.jobs import Job
from viewbench.scheduling.worker import Failure, Outcome, Parcel, source_checksums
from viewbench.stages.stage import Stage, Stored
from viewbench.storage.records import Record


@dataclass(frozen=True, eq=False)
class Task:
    stage: Stage
    jobs: Sequence[Job]
    is_retry: bool = False

    @cached_property
    def cost(self) -> float:
        return sum({job.fitting.key: self.stage.cost(job) for job in self.jobs}.values())

    def packed(self, stored: Stored, timeout: float | None, threads: int = 1) -> Parcel:
        """`timeout` is for one job. A plugin's classes travel by value, and all other code by name."""
        sources = sources_of(job.method for job in self.jobs)
        return Parcel(
            cloudpickle.dumps((self, stored)), sources, timeout and timeout * len(self.jobs), threads
        )

    def perform(self, dataset: Dataset, stored: Stored, device: str, threads: int) -> list[Record]:
        """In a worker."""
        torch.set_num_threads(threads)
        return self.stage.run(dataset, self.jobs, stored, torch.device(device))

    def retries(self, failure: Failure) -> list["Task"]:
        """What to try next, so that a job fails only through its own fault. Nothing, if this one has."""
        if failure.worker_died and not self.is_retry:
            return [replace(self, is_retry=True)]  # whole, since other stack-mates would change the rounding
        parts = _by_fit(self.jobs)
        if len(parts) == 1:  # readouts of one fit, which may yet fail apart
            parts = [[job] for job in self.jobs]
        if len(parts) == 1:
            return []
        size = (len(parts) + 1) // 2 if failure.out_of_memory else 1
        return [replace(self, jobs=jobs) for jobs in _chunks(parts, size)]


class Workers(Protocol):
    """Processes on this machine or on a cluster. They start when first needed."""

    @property
    def capacity(self) -> int:
        """How many tasks can run at once."""

    @property
    def on_gpu(self) -> bool: ...

    def share(self, dataset: Dataset) -> Dataset:
        """Ready a dataset for `submit`. The caller keeps the result in its place."""

    def submit(self, task: Task, dataset: Dataset, stored: Stored, sharers: int) -> Future[Outcome]:
        """Start a task on a free worker. `sharers` tasks, this one included, have the cores between them."""

    def close(self) -> None: ...


def sources_of(methods: Iterable[type[Method]]) -> dict[str, int]:
    """Checksums of the code that a worker must share with us to run these methods."""
    packages = {"viewbench", *(method.__module__.partition(".")[0] for method in methods)}
    return source_checksums(packages - {"__main__"})


def plan_tasks(stage: Stage, jobs: Sequence[Job]) -> list[Task]:
    """Longest first. Who stacks with whom follows neither the workers nor the order of arguments."""
    groups = defaultdict(list)
    for job in sorted(
        jobs, key=lambda job: (job.partition.seed, job.partition.fold, job.fitting.key, job.key)
    ):
        groups[stage.group(job)].append(job)
    chunks = (chunk for jobs in groups.values() for chunk in _chunks(_by_fit(jobs), stage.task_size(jobs[0])))
    return sorted((Task(stage, chunk) for chunk in chunks), key=lambda task: -task.cost)


def _by_fit(jobs: Sequence[Job]) -> list[list[Job]]:
    fits = defaultdict(list)
    for job in jobs:
        fits[job.fitting.key].append(job)
    return list(fits.values())


def _chunks(parts: list[list[Job]], size: int) -> list[list[Job]]:
    return [list(chain(*parts[start : start + size])) for start in range(0, len(parts), size)]
