"""Keeping the workers busy until every job has a record."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from viewbench.datasets.dataset import Dataset
from viewbench.planning.jobs import Job
from viewbench.scheduling.progress import Progress
from viewbench.scheduling.tasks import Task, Workers, plan_tasks
from viewbench.scheduling.worker import Failure, Outcome
from viewbench.stages.stage import Stage, Stored
from viewbench.storage.files import write_atomically
from viewbench.storage.store import Store


class FailedJob(NamedTuple):
    job: Job
    stage: str
    cause: str
    log: Path

    def __str__(self) -> str:
        return f"{self.stage} {self.job.name} failed: {self.cause} (log: {self.log})"


@dataclass
class Scheduler:
    store: Store
    workers: Workers
    datasets: dict[str, Dataset]
    console: Console
    around: Callable[[bool], AbstractContextManager[object]] = nullcontext  # work; told if it must run alone
    trained: int = 0
    reused: int = 0
    failures: list[FailedJob] = field(default_factory=list)
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def run(self, stage: Stage, jobs: Sequence[Job]) -> None:
        """Take through `stage` those of the jobs that have no good record of it."""
        new = {job.key: job for job in reversed(jobs) if (stage.kind, job.key) not in self._seen}
        self._seen |= {(stage.kind, key) for key in new}
        due = [job for job in new.values() if not self.store.has(stage.kind, job.key, **stage.current(job))]
        if stage.kind == "jobs":
            self.trained, self.reused = self.trained + len(due), self.reused + len(new) - len(due)
        if due:
            with self.around(stage.alone):
                self._work_off(stage, deque(plan_tasks(stage, due)))

    def _work_off(self, stage: Stage, queue: deque[Task]) -> None:
        running: dict[Future[Outcome], Task] = {}
        with Progress(stage.verb, queue, self.console) as progress:
            while queue or running:
                workers = self.workers.capacity  # a cluster grows and shrinks
                capacity = 1 if stage.alone else workers
                while queue and len(running) < capacity:
                    sharers = workers if stage.alone else min(capacity, len(queue) + len(running))
                    task = queue.popleft()
                    name = task.jobs[0].dataset
                    dataset = self.datasets[name] = self.workers.share(self.datasets[name])
                    running[self.workers.submit(task, dataset, self._stored(task), sharers)] = task
                    progress.started(task)
                progress.show(capacity)
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    task, outcome = running.pop(future), future.result()
                    if isinstance(outcome, Failure) and (retries := task.retries(outcome)):
                        queue.extendleft(retries)
                        progress.replaced(task, retries)
                    else:
                        self._record(task, outcome)
                        progress.ended(task)

    def _stored(self, task: Task) -> Stored:
        addresses = {task.stage.needs(job) for job in task.jobs}
        found = (self.store.find(*address, arrays=True) for address in addresses)
        return {record.key: record for record in found if record}

    def _record(self, task: Task, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            records, details = [task.stage.failed(task.jobs[0], outcome.cause)], outcome.log
        else:
            records, details = outcome, ""
        self.store.write([task.stage.merged(record, self.store) for record in records])
        jobs = {job.key: job for job in task.jobs}
        for record in records:
            log = self.store.root / "logs" / f"{record.kind}-{record.key}.log"
            if record.ok:
                log.unlink(missing_ok=True)
                continue
            job, cause = jobs[record.key], record.info["error"]
            write_atomically(
                log, f"{job.name}\nsettings: {dict(job.settings)}\n{cause}\n\n{details}".encode()
            )
            self.failures.append(FailedJob(job, task.stage.verb, cause, log))
