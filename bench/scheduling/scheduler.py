"""Keeping the workers busy until every job has a record."""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from viewbench.datasets.dataset import Dataset
from viewbench.planning.jobs import Job
from viewbench.scheduling.stages import Stage, Stored
from viewbench.scheduling.tasks import Failure, Outcome, Task, Workers, plan_tasks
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
    datasets: Mapping[str, Dataset]
    console: Console
    trained: int = 0
    reused: int = 0
    failures: list[FailedJob] = field(default_factory=list)
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def run(self, stage: Stage, jobs: Sequence[Job]) -> None:
        """Take through `stage` those of the jobs that have no good record of it."""
        new = {job.key: job for job in reversed(jobs) if (stage.kind, job.key) not in self._seen}
        self._seen |= {(stage.kind, key) for key in new}
        due = [job for job in new.values() if not self.store.has(stage.kind, job.key, **stage.current())]
        if stage.kind == "jobs":
            self.trained, self.reused = self.trained + len(due), self.reused + len(new) - len(due)
        if due:
            self._work_off(stage, deque(plan_tasks(stage, due)))

    def _work_off(self, stage: Stage, queue: deque[Task]) -> None:
        running: dict[Future[Outcome], Task] = {}
        total, done = sum(len(task.jobs) for task in queue), 0
        with self._progress() as progress:
            bar = progress.add_task(stage.verb, total=sum(task.cost for task in queue), jobs=f"0/{total}")
            while queue or running:
                capacity = 1 if stage.alone else self.workers.capacity
                while queue and len(running) < capacity:
                    sharers = (
                        self.workers.capacity if stage.alone else min(capacity, len(queue) + len(running))
                    )
                    task = queue.popleft()
                    running[
                        self.workers.submit(
                            task, self.datasets[task.jobs[0].dataset], self._stored(task), sharers
                        )
                    ] = task
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, outcome = running.pop(future), future.result()
                    if isinstance(outcome, Failure) and (retries := task.retries(outcome)):
                        queue.extendleft(retries)
                        continue
                    self._record(task, outcome)
                    done += len(task.jobs)
                    progress.update(bar, advance=task.cost, jobs=f"{done}/{total}")

    def _stored(self, task: Task) -> Stored:
        found = (
            self.store.find(*address, arrays=True) for address in {task.stage.needs(job) for job in task.jobs}
        )
        return {record.key: record for record in found if record}

    def _record(self, task: Task, outcome: Outcome) -> None:
        records = (
            [task.stage.failed(task.jobs[0], outcome.cause)] if isinstance(outcome, Failure) else outcome
        )
        self.store.write(records)
        jobs = {job.key: job for job in task.jobs}
        for record in (record for record in records if not record.ok):
            job, cause = jobs[record.key], record.info["error"]
            log = self.store.root / "logs" / f"{record.kind}-{record.key}.log"
            details = outcome.log if isinstance(outcome, Failure) else ""
            write_atomically(
                log, f"{job.name}\nsettings: {dict(job.settings)}\n{cause}\n\n{details}".encode()
            )
            self.failures.append(FailedJob(job, task.stage.verb, cause, log))

    def _progress(self) -> Progress:
        label, left = TextColumn("{task.description:9} {task.fields[jobs]} jobs"), TimeRemainingColumn()
        columns = label, BarColumn(), TimeElapsedColumn(), "left", left
        return Progress(*columns, console=self.console, refresh_per_second=2, speed_estimate_period=3600)
