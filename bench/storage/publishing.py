"""Putting the CSV files and the report into a results folder, without ever costing the user a file."""

import hashlib
import json
import logging
import tempfile
from itertools import count
from pathlib import Path

from viewbench.digests import digest
from viewbench.reports.results import Results
from viewbench.storage.files import csv_bytes, write_atomically
from viewbench.storage.store import Store

log = logging.getLogger(__name__)


def publish(store: Store, results: Results, *, figures: bool, force: bool = False) -> None:
    """Render the results, unless the folder already shows exactly these."""
    tables = {"results.csv": csv_bytes(results.jobs)}
    if len(results.robustness):
        tables["robustness.csv"] = csv_bytes(results.robustness)
    cards = repr((results.methods, results.datasets, results.declined.to_numpy().tolist()))
    shown = digest([_checksum(content) for content in tables.values()], cards)

    ledger = _Ledger(store)
    if not force and ledger.shown == shown and ledger.figures >= figures and ledger.is_whole():
        return

    from viewbench.reports.render import write_report

    staging = Path(tempfile.mkdtemp(dir=store.scratch))
    (staging / "report").mkdir()
    write_report(results, staging / "report", figures=figures)
    for name, content in tables.items():
        (staging / name).write_bytes(content)
    ledger.replace_files(staging, shown, figures)


class _Ledger:
    """The checksums of the files that viewbench put into the folder. Any other content is the user's."""

    def __init__(self, store: Store) -> None:
        self._folder, self._path = store.folder, store.root / "published.json"
        try:
            content = json.loads(self._path.read_bytes())
            self.shown, self.figures, self._ours = content["shown"], content["figures"], content["files"]
        except (FileNotFoundError, ValueError, KeyError):
            self.shown, self.figures, self._ours = "", False, {}

    def is_whole(self) -> bool:
        return all((self._folder / name).exists() for name in self._ours)

    def replace_files(self, staging: Path, shown: str, figures: bool) -> None:
        files = [file for file in staging.rglob("*") if file.is_file()]
        new = {file.relative_to(staging).as_posix(): [_checksum(file.read_bytes())] for file in files}
        # Claim both generations first, so that a crash half-way leaves no file looking like the user's.
        self._save(
            "", figures, {name: self._ours.get(name, []) + new.get(name, []) for name in self._ours | new}
        )
        for name, checksums in self._ours.items():
            target = self._folder / name
            if target.is_file() and _checksum(target.read_bytes()) in checksums:
                if name not in new:
                    target.unlink()
            elif name in new and target.exists():
                log.warning("%s holds your own changes, so it is now %s", target, _move_aside(target).name)
            if name in new:
                target.parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(target)
        self._save(shown, figures, new)

    def _save(self, shown: str, figures: bool, files: dict[str, list[str]]) -> None:
        self._ours = files
        write_atomically(
            self._path, json.dumps({"shown": shown, "figures": figures, "files": files}).encode()
        )


def _move_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
