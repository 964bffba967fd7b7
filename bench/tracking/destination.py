"""Where a folder's runs go, and whether they are known to be there. None of this imports MLflow."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from viewbench.digests import digest
from viewbench.storage.files import write_atomically
from viewbench.storage.records import Kind
from viewbench.storage.store import DATABASE, Store

COPIED: tuple[Kind, ...] = ("jobs", "timing", "stress")
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # it would fetch a catalogue of language models
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@dataclass(frozen=True)
class Destination:
    store: Store
    uri: str | None  # the user's own choice, in place of the folder's database

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(store, os.environ.get("MLFLOW_TRACKING_URI") or None)

    @property
    def database(self) -> Path:
        return self.store.folder / DATABASE

    @property
    def workspace(self) -> Path:
        """Local MLflow processes run here, so that they litter nowhere else."""
        return self.store.root / "tracking"

    @property
    def address(self) -> str:
        """The database's is relative to the workspace, since a folder's name may not be fit for a URI."""
        return self.uri or f"sqlite:///../../{DATABASE}"

    def store_stamp(self) -> str:
        """Changes with every result that is written. Cheap enough to ask every few seconds."""
        folders = [self.store.root / kind for kind in COPIED]
        counts = [len(list(os.scandir(folder))) for folder in folders if folder.exists()]
        return digest(counts, [_stamp(path) for path in (*folders, self.store.root / "index.json")])

    def database_stamp(self) -> list[int]:
        return [] if self.uri else _stamp(self.database)

    def note_copied(self, store_stamp: str, experiment: str) -> None:
        receipt = {"stamps": [store_stamp, self.database_stamp()], "experiment": experiment}
        write_atomically(self._receipt, json.dumps(receipt).encode())

    def current_experiment(self) -> str | None:
        """Its id, if neither the store nor the database has changed since the last copy."""
        try:
            receipt = json.loads(self._receipt.read_bytes())
            is_current = not self.uri and receipt["stamps"] == [self.store_stamp(), self.database_stamp()]
            return receipt["experiment"] if is_current else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    @property
    def _receipt(self) -> Path:
        return self.workspace / "copied.json"


def _stamp(path: Path) -> list[int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]
