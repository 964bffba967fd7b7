"""What runs inside a Dask worker: a host for one of our workers.

Training seeds random streams that a whole process shares, and may hang or crash it. So it never runs in
Dask's own threads, but in a child process, exactly as on one machine.
"""

import multiprocessing
import os
import tempfile
import threading
from pathlib import Path

from distributed import get_worker

from viewbench.scheduling.worker import Outcome, Parcel, Worker
from viewbench.storage.files import write_atomically

_turn = threading.Lock()  # a Dask worker may have several threads
_guests: dict[str, "_Guest"] = {}  # by run; one at most, since a killed run never leaves


class _Guest:
    """One run's worker, and the datasets that it has been sent."""

    def __init__(self, on_gpu: bool) -> None:
        multiprocessing.current_process().daemon = False  # or it may start no process; ours leaves with it
        self._temporary = tempfile.TemporaryDirectory(dir=get_worker().local_directory)
        self.folder = Path(self._temporary.name)
        card = os.environ.get("CUDA_VISIBLE_DEVICES", "0") if on_gpu else ""
        self.worker = Worker(card, self.folder / "worker.log")


def perform(run: str, on_gpu: bool, parcel: Parcel, data_name: str, data: bytes | None) -> Outcome | None:
    """None if the dataset is not here yet, and the call must be repeated with `data`."""
    with _turn:
        if run not in _guests:
            for earlier in list(_guests):
                leave(earlier)
            _guests[run] = _Guest(on_gpu)
        guest = _guests[run]
        path = guest.folder / data_name
        if data is not None:
            write_atomically(path, data)
        return guest.worker.perform(parcel, path) if path.exists() else None


def leave(run: str) -> None:
    """End the run's worker, in the middle of a task if need be. Its folder goes with the last reference."""
    if guest := _guests.pop(run, None):
        guest.worker.stop()
