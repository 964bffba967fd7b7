import io
from dataclasses import dataclass

import pytest
from rich.console import Console

from viewbench.scheduling.progress import Progress


@dataclass(eq=False)
class Work:
    cost: float
    jobs = ("one", "two")


@pytest.fixture
def clock():
    return [0.0]


def test_the_estimate_follows_the_pace_so_far(clock):
    long, short, *rest = tasks = [Work(4), Work(1), Work(1), Work(1), Work(1), Work(1), Work(1)]
    progress = Progress("Training", tasks, Console(file=io.StringIO()), lambda: clock[0])
    progress.started(long)
    progress.started(short)
    assert progress.seconds_left(2) is None

    clock[0] = 10
    progress.ended(short)
    assert progress.seconds_left(2) == (30 + 5 * 10) / 2
    assert progress.seconds_left(100) == 30  # more workers do not shorten the longest task

    progress.started(rest[0])
    progress.replaced(rest[0], [Work(0.5), Work(0.5)])
    assert progress.seconds_left(2) == 40


def test_a_log_gets_a_plain_line_now_and_then(clock):
    log, tasks = io.StringIO(), [Work(1), Work(2)]
    with Progress("Training", tasks, Console(file=log), lambda: clock[0]) as progress:
        for task in tasks:
            progress.started(task)
            for _ in range(20 * task.cost):
                progress.show(1)
                clock[0] += 1
            progress.ended(task)
    assert log.getvalue().splitlines() == [
        "Training: 0/4 jobs in 0:00:00",
        "Training: 2/4 jobs in 0:00:30, about 0:00:30 left",
        "Training: 4/4 jobs in 0:01:00",
    ]


def test_a_terminal_gets_a_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, task = io.StringIO(), Work(1)
    with Progress("Training", [task], Console(file=screen, force_terminal=True, width=100)) as progress:
        progress.started(task)
        progress.ended(task)
    assert "━" in screen.getvalue()
    assert "2/2 jobs" in screen.getvalue()
