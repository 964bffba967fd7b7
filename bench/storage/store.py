"""The record of a results folder: `DIR/store/KIND/KEY.safetensors`, written by one process at a time."""

import errno
import json
import logging
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from viewbench.errors import InputError
from viewbench.storage.files import write_atomically, write_durably
from viewbench.storage.records import DamagedError, Kind, Record, decode, encode

FORMAT = 1
MARKER, DATABASE = "viewbench.json", "mlflow.db"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

log = logging.getLogger(__name__)


def scratch_of(folder: Path) -> Path:
    """For whoever holds the folder's lock. It is emptied whenever that is taken or given up."""
    return folder.resolve() / "store" / "scratch"


class Store:
    def __init__(self, folder: Path) -> None:
        """Open an existing results folder."""
        self.folder, self.root = folder.resolve(), folder.resolve() / "store"
        self.scratch = scratch_of(folder)
        try:
            marker = json.loads((folder / MARKER).read_bytes())
            found = int(marker["format"])
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{folder} is not a results folder: it has no {MARKER}") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{folder / MARKER} is damaged, or is not viewbench's") from None
        if found > FORMAT:
            raise InputError(
                f"{folder} has format {found}, and this viewbench reads up to {FORMAT}; upgrade it"
            )
        self.name: str = marker.get("name", "viewbench")  # in MLflow; it stays when the folder is moved

    @classmethod
    def create(cls, folder: Path) -> Self:
        """Open a results folder, making it first if need be. Other files in it stay as they are."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; --out needs a folder")
        taken = [name for name in ("store", DATABASE) if (folder / name).exists()]
        if not (folder / MARKER).exists():
            if taken:
                raise InputError(
                    f"{folder} already has a {taken[0]} that is not viewbench's; choose another --out"
                )
            name = f"{folder.resolve().name}-{secrets.token_hex(3)}"  # many folders may share one server
            write_atomically(folder / MARKER, json.dumps({"format": FORMAT, "name": name}).encode())
        return cls(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Become the folder's only writer, and tidy up after one that was killed."""
        self.root.mkdir(exist_ok=True)
        lock = FileLock(self.root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Waiting for another viewbench to finish with %s", self.folder)
            lock.acquire()
        try:
            self._settle()
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(exist_ok=True)
            yield
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise InputError(
                f"there is no room to write in {self.folder}: {error.strerror}. "
                "Finished jobs are kept; make room, and the same command resumes."
            ) from error
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def write(self, records: Sequence[Record]) -> None:
        """All the records or none, so that a killed stack starts again whole, to the same numbers."""
        staging = Path(tempfile.mkdtemp(dir=self.scratch))
        for record in records:
            write_durably(staging / f"{record.kind}.{record.key}", encode(record.info, record.arrays))
        staging.rename(self.root / "incoming")
        self._settle()

    def _settle(self) -> None:
        if (incoming := self.root / "incoming").exists():
            for file in incoming.iterdir():
                target = self.path(*file.name.split("."))  # type: ignore[arg-type]
                target.parent.mkdir(exist_ok=True)
                file.replace(target)
            incoming.rmdir()

    def path(self, kind: Kind, key: str) -> Path:
        return self.root / kind / f"{key}.safetensors"

    def keys(self, kind: Kind) -> list[str]:
        return sorted(file.stem for file in (self.root / kind).glob("*.safetensors"))

    def read(self, kind: Kind, key: str, arrays: bool | Callable[[str], bool] = True) -> Record:
        """`arrays` says whether to load them, or picks them by name."""
        return Record(
            kind, key, *decode(self.path(kind, key), arrays if callable(arrays) else lambda _: arrays)
        )

    def find(self, kind: Kind, key: str, arrays: bool | Callable[[str], bool] = False) -> Record | None:
        """As `read`, but None for a record that is absent or damaged."""
        try:
            return self.read(kind, key, arrays)
        except FileNotFoundError:
            return None
        except DamagedError as error:
            log.warning("%s, so its job counts as not run", error)
            return None

    def has(self, kind: Kind, key: str, **wanted: Any) -> bool:
        """Whether the record is there, undamaged, a success, and has the `wanted` info."""
        record = self.find(kind, key, arrays=True)
        return record is not None and record.ok and wanted.items() <= record.info.items()
