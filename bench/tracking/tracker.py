"""Keeping MLflow up to date during a run. Whatever goes wrong with it, the run goes on."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from viewbench.child import Child, DiedError
from viewbench.storage.store import Store
from viewbench.tracking.destination import QUIET_MLFLOW, Destination

if TYPE_CHECKING:
    from viewbench.tracking.copier import Copier

SECONDS_BETWEEN_COPIES = 3
SECONDS_WORTH_A_WORD = 15
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # the next copy is the retry
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}

log = logging.getLogger(__name__)


class Copied(NamedTuple):
    experiment: str | None  # its id, if the copy is whole
    problem: str = ""


class Tracker:
    """As a context, it copies in the background, and once more at the end. MLflow loads only if needed."""

    def __init__(self, store: Store) -> None:
        self.destination = Destination.of(store)
        self.copied = Copied(self.destination.current_experiment())
        self._stamp = self.destination.store_stamp() if self.copied.experiment else None
        self._child = Child(DEFAULTS | dict(os.environ) | QUIET_MLFLOW)
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._turn, self._woken = threading.Lock(), threading.Event()
        self._is_ending = self._is_cancelled = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._is_ending = True
        self._woken.set()
        try:
            if error_type is None:
                self._finish()
        finally:
            self._is_cancelled = True
            self._child.stop()
        if error_type is None and self.copied.problem:
            log.warning("MLflow is behind. The next run, or `viewbench ui`, catches it up.")

    @contextmanager
    def beside(self, alone: bool) -> Iterator[None]:
        """Around work that will store results. If it must run `alone`, copying waits for it."""
        if alone:
            with self._turn:
                yield
            self._woken.set()
        else:
            self._stamp = None  # copy now, so that MLflow loads while the workers train
            self._woken.set()
            yield

    def _finish(self) -> None:
        self._thread.join(SECONDS_WORTH_A_WORD)
        if self._thread.is_alive():
            log.warning("Copying the results to MLflow. Ctrl-C leaves the rest for later.")
            self._thread.join()

    def _follow(self) -> None:
        while not self._is_ending:
            self._catch_up()
            self._woken.wait(SECONDS_BETWEEN_COPIES)
            self._woken.clear()
        self._catch_up()

    def _catch_up(self) -> None:
        with self._turn:
            if (stamp := self.destination.store_stamp()) == self._stamp:
                return
            try:
                copied = self._child.call(_copy, self.destination.store.folder)
            except DiedError as error:
                copied = Copied(None, f"its process {error}")
            if copied.problem and not self.copied.problem and not self._is_cancelled:
                log.warning("MLflow cannot be updated, and no result depends on it: %s", copied.problem)
            self.copied, self._stamp = copied, None if copied.problem else stamp


def _copy(folder: Path) -> Copied:
    try:
        return Copied(_copier(folder).copy())
    except Exception as error:
        return Copied(None, _root_cause(error))


@cache
def _copier(folder: Path) -> "Copier":
    from viewbench.tracking.copier import Copier

    return Copier(Destination.of(Store(folder)))


def _root_cause(error: BaseException) -> str:
    """MLflow wraps it in several paragraphs, which may also quote the server's password."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{type(error).__name__}: {error}".partition("\n")[0][:300]
