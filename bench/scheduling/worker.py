"""One worker: a process with a device of its own, which does one task at a time.

The same on this machine and inside a Dask worker. Only that process loads torch, as it unpacks a task.
"""

import faulthandler
import os
import pickle
import sys
import traceback
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import joblib

from viewbench.child import Child, DiedError
from viewbench.datasets.dataset import Dataset
from viewbench.digests import file_checksum
from viewbench.storage.records import Record

ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # glibc otherwise hands each step's freed tensors back to the kernel, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class Failure(NamedTuple):
    cause: str  # one line
    log: str = ""
    worker_died: bool = False  # perhaps through no fault of the task
    out_of_memory: bool = False
    other_source: bool = False  # the worker's code is not the code that the jobs' keys stand for

    @classmethod
    def of(cls, error: BaseException) -> Self:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")[:300]
        # torch has a class for a full GPU, but only this wording for a full main memory.
        is_memory = "MemoryError" in type(error).__name__ or "can't allocate memory" in cause
        return cls(cause, "".join(traceback.format_exception(error)), out_of_memory=is_memory)


Outcome = list[Record] | Failure


class Parcel(NamedTuple):
    """A task, packed for a worker."""

    content: bytes  # the task and the stored records that it needs, pickled
    sources: dict[str, int]  # the coordinator's `source_checksums`
    timeout: float | None
    threads: int


class Worker:
    def __init__(self, card: str, log: Path) -> None:
        """`card` is its CUDA_VISIBLE_DEVICES, which is empty for a CPU."""
        self._child, self._log = Child(ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": card}), log

    def perform(self, parcel: Parcel, data: Path) -> Outcome:
        self._log.unlink(missing_ok=True)
        try:
            outcome = self._child.call(_perform, parcel, data, self._log)
        except DiedError as error:
            log = self._log.read_text(errors="replace") if self._log.exists() else ""
            if log.startswith("Timeout"):
                return Failure(f"it ran past the timeout of {parcel.timeout:g} s", log)
            return Failure(f"its worker {error}", log, worker_died=True)
        if isinstance(outcome, Failure) and "CUDA error" in outcome.cause:
            self._child.retire()  # all its later calls to the card would fail too
        return outcome

    def stop(self) -> None:
        self._child.stop()


def data_name(dataset: Dataset) -> str:
    """Of the file from which workers map a dataset."""
    return f"{dataset.fingerprint}-{joblib.hash((dataset.name, list(dataset.views)))}"


def source_checksums(packages: set[str]) -> dict[str, int]:
    """Of those packages' loaded modules, as their files were when this process first asked."""
    modules = {name: each for name, each in sys.modules.copy().items() if name.partition(".")[0] in packages}
    files = {name: getattr(module, "__file__", None) or "" for name, module in modules.items()}
    return {name: file_checksum(file) for name, file in files.items() if file.endswith(".py")}


def _perform(parcel: Parcel, data: Path, log: Path) -> Outcome:
    try:
        task, stored = pickle.loads(parcel.content)
        own = source_checksums({name.partition(".")[0] for name in parcel.sources})
        if other := [
            name for name, checksum in own.items() if parcel.sources.get(name, checksum) != checksum
        ]:
            return Failure(
                f"its worker has other source for {other[0]} than the run began with", other_source=True
            )
        dataset, device = _mapped(data), "cuda:0" if os.environ["CUDA_VISIBLE_DEVICES"] else "cpu"
        with log.open("w") as file:
            faulthandler.enable(file)  # a crash or a hang leaves the place where it happened
            if parcel.timeout:
                faulthandler.dump_traceback_later(parcel.timeout, exit=True, file=file)
            try:
                return task.perform(dataset, stored, device, parcel.threads)
            finally:
                faulthandler.cancel_dump_traceback_later()
                faulthandler.disable()
    except (Exception, SystemExit) as error:
        return Failure.of(error)


@lru_cache(maxsize=1)
def _mapped(data: Path) -> Dataset:
    return joblib.load(data, mmap_mode="r")
