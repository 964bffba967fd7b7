"""How far a stage is, and how long it will still take: a bar on a terminal, and plain lines in a log."""

import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

from viewbench.scheduling.tasks import Task

SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(
        self, verb: str, tasks: Iterable[Task], console: Console, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._verb, self._console, self._clock = verb, console, clock
        self._waiting = set(tasks)
        self._running: dict[Task, float] = {}  # since when
        self._jobs, self._jobs_done = sum(len(task.jobs) for task in self._waiting), 0
        self._cost_done = self._seconds_done = 0.0
        self._began = self._next_line = clock()
        columns = "{task.description:9}", rich.progress.BarColumn(), "{task.fields[status]}"
        self._bar = rich.progress.Progress(*columns, console=console, refresh_per_second=2)
        self._row = self._bar.add_task(verb, status="")

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._display(None, with_line=self._clock() - self._began > SECONDS_BETWEEN_LINES)
        if self._console.is_interactive:
            self._bar.stop()

    def started(self, task: Task) -> None:
        self._waiting.remove(task)
        self._running[task] = self._clock()

    def replaced(self, task: Task, retries: Iterable[Task]) -> None:
        del self._running[task]
        self._waiting.update(retries)

    def ended(self, task: Task) -> None:
        self._seconds_done += self._clock() - self._running.pop(task)
        self._cost_done += task.cost
        self._jobs_done += len(task.jobs)

    def show(self, workers: int) -> None:
        if is_due := self._clock() >= self._next_line:
            self._next_line = self._clock() + SECONDS_BETWEEN_LINES
        self._display(self.seconds_left(workers), with_line=is_due)

    def seconds_left(self, workers: int) -> float | None:
        """At the pace of the tasks that have ended, and never less than the longest that has not."""
        if not self._cost_done:
            return None
        pace, now = self._seconds_done / self._cost_done, self._clock()
        left = [max(0, pace * task.cost - (now - since)) for task, since in self._running.items()]
        left += [pace * task.cost for task in self._waiting]
        return max([sum(left) / workers, *left])

    def _display(self, seconds_left: float | None, with_line: bool) -> None:
        status = f"{self._jobs_done}/{self._jobs} jobs in {_duration(self._clock() - self._began)}"
        if seconds_left is not None:
            status += f", about {_duration(seconds_left)} left"
        total = self._cost_done + sum(task.cost for task in (*self._waiting, *self._running))
        self._bar.update(self._row, completed=self._cost_done, total=total, status=status)
        if with_line and not self._console.is_interactive:
            self._console.print(f"{self._verb}: {status}", highlight=False, soft_wrap=True)


def _duration(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
