"""Workers on a Dask cluster. They need viewbench installed, and no shared file system."""

import io
import logging
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import joblib
from distributed import Client

from viewbench.datasets.dataset import Dataset
from viewbench.errors import InputError
from viewbench.scheduling import cluster_host
from viewbench.scheduling.tasks import Task
from viewbench.scheduling.worker import Failure, Outcome, Parcel, data_name
from viewbench.stages.stage import Stored

SECONDS_TO_CONNECT = 10
SECONDS_BETWEEN_LOOKS = 1
MOST_WORKERS = 1024

log = logging.getLogger(__name__)


class ClusterWorkers:
    """Each Dask worker gets one task at a time. If some offer the resource "GPU", only those are used."""

    def __init__(self, address: str, devices: Sequence[str], most: int | None, timeout: float | None) -> None:
        if list(devices) not in (["auto"], ["cpu"]):
            raise InputError("on a cluster each worker brings its own GPU, so --devices is auto or cpu")
        try:
            self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self._address, self._most, self._timeout = address, most or MOST_WORKERS, timeout
        self._run, self._threads = uuid.uuid4().hex, ThreadPoolExecutor(self._most)
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._busy: set[str] = set()
        self._members, self._looked = self._resources(), time.monotonic()
        self.on_gpu = list(devices) == ["auto"] and any("GPU" in each for each in self._members.values())
        if not self._members:
            self._client.close()
            raise InputError(f"the Dask scheduler at {address} has no workers; start some, or wait for them")

    @property
    def capacity(self) -> int:
        return min(max(1, len(self._hosts())), self._most)

    def share(self, dataset: Dataset) -> Dataset:
        return dataset  # each host is sent it with its first task

    def submit(self, task: Task, dataset: Dataset, stored: Stored, sharers: int) -> Future[Outcome]:
        return self._threads.submit(self._perform, task.packed(stored, self._timeout), dataset)

    def close(self) -> None:
        self._closed.set()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(cluster_host.leave, self._run, on_error="ignore")
        else:  # or Dask reports its cancelled attempt to reconnect, with a long traceback
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        self._client.close()
        self._threads.shutdown()

    def _perform(self, parcel: Parcel, dataset: Dataset) -> Outcome:
        host = self._claim()
        try:
            arguments = self._run, self.on_gpu, parcel, data_name(dataset)
            outcome = self._call(host, *arguments, None)
            if outcome is None:
                joblib.dump(dataset, data := io.BytesIO())
                outcome = self._call(
                    host, *arguments, self._client.scatter(data.getvalue(), [host], hash=False)
                )
        except Exception as error:  # not the task's own, which come back as a Failure
            self._hosts()  # raises if it was the scheduler that failed
            return Failure.of(error)._replace(worker_died=True)
        finally:
            self._busy.discard(host)
        if isinstance(outcome, Failure) and outcome.other_source:
            raise InputError(f"a task on {host} was refused: {outcome.cause}; install the same source there")
        return outcome

    def _claim(self) -> str:
        """A free worker, as soon as there is one."""
        while not self._closed.is_set():
            with self._lock:
                if free := [host for host in self._hosts() if host not in self._busy]:
                    self._busy.add(free[0])
                    return free[0]
            self._closed.wait(SECONDS_BETWEEN_LOOKS)
        raise InputError("the run has ended")

    def _call(self, host: str, *arguments: Any) -> Any:
        resources = {"GPU": 1} if self.on_gpu else None
        future = self._client.submit(
            cluster_host.perform, *arguments, workers=[host], resources=resources, pure=False
        )
        try:
            while host in self._hosts():  # Dask itself would wait for the worker to come back
                with suppress(TimeoutError):
                    return future.result(SECONDS_BETWEEN_LOOKS)
            return Failure(f"its worker {host} left the cluster", worker_died=True)
        finally:
            future.release()

    def _hosts(self) -> list[str]:
        """The addresses of the workers that can take a task."""
        with self._lock:
            if self._client.status != "running":
                raise InputError(f"the Dask scheduler at {self._address} is gone. The same command resumes.")
            if time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
                before, self._members, self._looked = self._members, self._resources(), time.monotonic()
                if before and not self._members:
                    log.warning("The cluster has no workers left. Waiting for new ones.")
            return [host for host, offers in self._members.items() if "GPU" in offers or not self.on_gpu]

    def _resources(self) -> dict[str, dict[str, float]]:
        workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        return {host: worker["resources"] for host, worker in workers.items()}
