"""A process to call functions in. Its death costs one call, and it never outlives its parent."""

import gc
import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from joblib.externals.loky.backend import resource_tracker
from joblib.externals.loky.backend.process import LokyProcess
from joblib.externals.loky.backend.utils import kill_process_tree

Result = TypeVar("Result")


class DiedError(Exception):
    """The process ended during a call. The message says how."""


class Child:
    """It starts with the first call, and again after a death. Any thread may `stop` it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = dict(environment)
        self._process: LokyProcess | None = None
        self._changing, self._stopped = threading.Lock(), False

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """One at a time. An exception that leaves `function` ends the process."""
        with self._changing:
            if self._stopped:
                raise DiedError("was stopped")
            process = self._process if self._process and self._process.is_alive() else self._start()
        try:
            self._pipe.send((function, arguments))
            return self._pipe.recv()
        except (EOFError, OSError):
            process.join()
            raise DiedError(_ending(process.exitcode or 0)) from None

    def retire(self) -> None:
        """End the process. The next call starts another."""
        with self._changing:
            if self._process and self._process.is_alive():
                kill_process_tree(self._process)

    def stop(self) -> None:
        self._stopped = True
        self.retire()

    def _start(self) -> LokyProcess:
        # A pipe of our own, since an executor waits for ever on a worker that is killed while it answers.
        self._pipe, far_end = multiprocessing.Pipe()
        process = LokyProcess(target=_serve, args=(far_end, os.getpid()), env=self._environment, daemon=True)
        with far_end, _interrupts_blocked():
            process.start()
        self._process = process
        return process


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A process started meanwhile leaves Ctrl-C to its parent from its first instruction."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # these lift the block when they start, so they go first
    multiprocessing.resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _ending(code: int) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return f"was killed by {names[code]}" if code in names else f"exited with code {code}"


def _serve(pipe: Connection, parent: int) -> None:
    threading.Thread(target=_leave_with, args=[parent], daemon=True).start()
    multiprocessing.current_process().daemon = False  # so that it may start processes in turn
    gc.set_threshold(100_000)  # or the many lasting objects of torch and MLflow are swept again and again
    try:
        while True:
            function, arguments = pipe.recv()
            pipe.send(function(*arguments))
    except (EOFError, ConnectionError):  # the parent is gone
        os._exit(1)


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
