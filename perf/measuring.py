"""Timing whole commands as a user runs them."""

import subprocess
import sys
import time
from typing import NamedTuple

import psutil
import torch


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # of the command and its workers together, shared pages counted once


def run_viewbench(*arguments: object, watch_memory: bool = False) -> Cost:
    command = [sys.executable, "-m", "viewbench", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while watch_memory and process.poll() is None:
            peak = max(peak, _memory_of(psutil.Process(process.pid)))
            time.sleep(0.5)
    if process.returncode:
        raise SystemExit(f"viewbench {' '.join(command[3:])} ended with status {process.returncode}")
    return Cost(time.perf_counter() - started, peak)


def _memory_of(process: psutil.Process) -> int:
    try:
        return sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def peak_flops() -> float:
    """The best rate at which one core multiplies two large single-precision matrices."""
    matrix, seconds = torch.randn(1024, 1024), []
    for _ in range(20):
        started = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - started)
    return 2 * 1024**3 / min(seconds)


def training_flops(widths: tuple[int, ...], classes: int, hidden: int) -> int:
    """In the layers' matrix products, for one row in one epoch. The inputs need no gradient."""
    if not hidden:
        return 4 * sum(widths) * classes
    return 4 * sum(widths) * hidden + 6 * len(widths) * hidden * classes
