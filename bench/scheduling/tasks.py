"""A task: the jobs that one worker does together, and how it can go wrong."""

import traceback
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.planning.jobs import Job
from viewbench.scheduling.stages import Stage, Stored
from viewbench.storage.records import Record


class Failure(NamedTuple):
    cause: str  # one line
    log: str
    worker_died: bool = False  # perhaps through no fault of the task
    out_of_memory: bool = False


Outcome = list[Record] | Failure


@dataclass(frozen=True)
class Task:
    stage: Stage
    jobs: Sequence[Job]
    is_retry: bool = False

    @cached_property
    def cost(self) -> float:
        return sum({job.fitting.key: self.stage.cost(job) for job in self.jobs}.values())

    def perform(self, dataset: Dataset, stored: Stored, device: torch.device) -> Outcome:
        """In a worker."""
        try:
            return self.stage.run(dataset, self.jobs, stored, device)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            return Failure(
                cause,
                traceback.format_exc(),
                out_of_memory=isinstance(error, MemoryError | torch.OutOfMemoryError),
            )

    def retries(self, failure: Failure) -> list["Task"]:
        """What to try next, so that a job fails only through its own fault. Nothing, if this one has."""
        if failure.worker_died and not self.is_retry:
            return [replace(self, is_retry=True)]  # whole, since other stack-mates would change the rounding
        if len(self.jobs) == 1:
            return []
        size = (len(self.jobs) + 1) // 2 if failure.out_of_memory else 1
        return [
            Task(self.stage, self.jobs[start : start + size], True)
            for start in range(0, len(self.jobs), size)
        ]


class Workers(Protocol):
    """Processes on this machine or on a cluster. They start when first needed."""

    @property
    def capacity(self) -> int:
        """How many tasks can run at once."""

    @property
    def on_gpu(self) -> bool: ...

    def submit(self, task: Task, dataset: Dataset, stored: Stored, sharers: int) -> Future[Outcome]:
        """Start a task on a free worker. `sharers` tasks, this one included, have the cores between them."""

    def close(self) -> None: ...


def plan_tasks(stage: Stage, jobs: Sequence[Job]) -> list[Task]:
    """Longest first. Who stacks with whom follows neither the workers nor the order of arguments."""
    groups: dict[object, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in sorted(
        jobs, key=lambda job: (job.partition.seed, job.partition.fold, job.fitting.key, job.key)
    ):
        groups[stage.group(job)][job.fitting.key].append(job)
    tasks = []
    for fits in (list(group.values()) for group in groups.values()):
        chunks = (fits[start : start + stage.most_jobs] for start in range(0, len(fits), stage.most_jobs))
        tasks += [Task(stage, list(chain(*chunk))) for chunk in chunks]
    return sorted(tasks, key=lambda task: -task.cost)
