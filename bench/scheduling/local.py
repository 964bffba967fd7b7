"""Workers on this machine."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import LifoQueue

import joblib

from viewbench.datasets.dataset import Dataset
from viewbench.scheduling.tasks import Task
from viewbench.scheduling.worker import Outcome, Parcel, Worker, data_name
from viewbench.stages.stage import Stored

SECONDS_WORTH_THREADS = 30  # below this, a task's matrices are too small to share out


class LocalWorkers:
    def __init__(self, devices: Sequence[str], scratch: Path, timeout: float | None) -> None:
        """`devices` holds each worker's CUDA_VISIBLE_DEVICES."""
        self.capacity, self.on_gpu = len(devices), any(devices)
        self._scratch, self._timeout = scratch, timeout
        self._workers = [Worker(card, scratch / f"worker-{index}.log") for index, card in enumerate(devices)]
        self._free: LifoQueue[Worker] = LifoQueue()  # one that has started is used before one that has not
        for worker in reversed(self._workers):
            self._free.put(worker)
        self._threads = ThreadPoolExecutor(self.capacity)

    def share(self, dataset: Dataset) -> Dataset:
        if (data := self._scratch / data_name(dataset)).exists():
            return dataset
        joblib.dump(dataset, data)
        return joblib.load(data, mmap_mode="r")  # as every worker does, so that memory holds one copy

    def submit(self, task: Task, dataset: Dataset, stored: Stored, sharers: int) -> Future[Outcome]:
        data = self._scratch / data_name(dataset)
        is_large = task.cost > SECONDS_WORTH_THREADS and task.jobs[0].purpose == "result"
        threads = max(1, min(self.capacity, joblib.cpu_count()) // sharers) if is_large else 1
        return self._threads.submit(self._perform, task.packed(stored, self._timeout, threads), data)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()

    def _perform(self, parcel: Parcel, data: Path) -> Outcome:
        worker = self._free.get()
        try:
            return worker.perform(parcel, data)
        finally:
            self._free.put(worker)
