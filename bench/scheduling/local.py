"""Workers on this machine: one loky executor each, so that a death costs one task and names its cause."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path

import joblib
import torch
from joblib.externals.loky import ProcessPoolExecutor

from viewbench.datasets.dataset import Dataset
from viewbench.scheduling.stages import Stored
from viewbench.scheduling.tasks import Failure, Outcome, Task

SECONDS_WORTH_THREADS = 30  # below this, a task's matrices are too small to share out
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # glibc otherwise hands each step's freed tensors back to the kernel, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class LocalWorkers:
    def __init__(self, devices: Sequence[str], scratch: Path, timeout: float | None) -> None:
        """`devices` holds each worker's CUDA_VISIBLE_DEVICES."""
        self.capacity, self.on_gpu = len(devices), any(devices)
        self._scratch, self._timeout = scratch, timeout
        self._workers = [
            _Worker(device, scratch / f"worker-{index}.log") for index, device in enumerate(devices)
        ]

    def submit(self, task: Task, dataset: Dataset, stored: Stored, sharers: int) -> Future[Outcome]:
        data = self._scratch / f"{dataset.fingerprint}-{joblib.hash((dataset.name, list(dataset.views)))}"
        if not data.exists():
            joblib.dump(dataset, data)  # every worker maps this one copy
        is_large = task.cost > SECONDS_WORTH_THREADS and task.jobs[0].purpose == "result"
        threads = max(1, min(self.capacity, joblib.cpu_count()) // sharers) if is_large else 1
        timeout = self._timeout and self._timeout * len(task.jobs)
        return next(each for each in self._workers if each.is_free).submit(
            task, data, stored, threads, timeout
        )

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


class _Worker:
    def __init__(self, device: str, log: Path) -> None:
        self._environment = WORKER_ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": device}
        self._log, self._executor, self.is_free = log, None, True

    def submit(
        self, task: Task, data: Path, stored: Stored, threads: int, timeout: float | None
    ) -> Future[Outcome]:
        if self._executor is None:
            self._executor = ProcessPoolExecutor(
                1, initializer=_start, initargs=[os.getpid()], env=self._environment
            )
        outcome: Future[Outcome] = Future()

        def finish(done: Future[Outcome]) -> None:
            error = done.exception()
            result = done.result() if error is None else self._failure(error, timeout)
            self.is_free = True
            outcome.set_result(result)

        self.is_free = False
        self._log.write_bytes(b"")
        try:
            running = self._executor.submit(_perform, task, data, stored, threads, timeout, self._log)
        except joblib.externals.loky.BrokenProcessPool as error:  # it died while idle
            running = Future()
            running.set_exception(error)
        running.add_done_callback(finish)
        return outcome

    def _failure(self, error: BaseException, timeout: float | None) -> Failure:
        self._executor = None
        log = self._log.read_text(errors="replace") if self._log.exists() else ""
        if log.startswith("Timeout"):
            return Failure(f"it ran past the timeout of {timeout:g} s", log)
        return Failure(
            f"its worker died: {' '.join(str(error).split())}", f"{error}\n{log}", worker_died=True
        )

    def stop(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    """Leave Ctrl-C to the coordinator, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _perform(
    task: Task, data: Path, stored: Stored, threads: int, timeout: float | None, log: Path
) -> Outcome:
    torch.set_num_threads(threads)
    device = torch.device("cuda:0" if os.environ["CUDA_VISIBLE_DEVICES"] else "cpu")
    with log.open("w") as file:
        faulthandler.enable(file)
        if timeout:
            faulthandler.dump_traceback_later(timeout, exit=True, file=file)
        try:
            return task.perform(_mapped(data), stored, device)
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.enable(sys.stderr)


@lru_cache(maxsize=1)
def _mapped(data: Path) -> Dataset:
    return joblib.load(data, mmap_mode="r")  # type: ignore[no-any-return]
