"""What MLflow should show of each stored job."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from viewbench.digests import digest
from viewbench.storage.index import Index, Json
from viewbench.storage.records import Kind
from viewbench.storage.store import Store

LABELS = ("dataset", "method", "variant", "protocol", "split", "seed", "fold", "label_noise", "purpose")
FACTS: tuple[str, ...] = ("device", "train_rows", "test_rows", "error")
COSTS = ("params", "training_params", "train_seconds")
KEY, FIT, STATE = "viewbench.key", "viewbench.fit", "viewbench.state"  # the tags that tie a run to the store


class Point(NamedTuple):
    name: str
    value: float
    written: int  # ms; MLflow drops a point that is sent twice only if this is equal too
    step: int = 0


class Source(NamedTuple):
    info: Json
    written: int  # ms
    digest: str


@dataclass(frozen=True)
class Entry:
    key: str
    job: Source
    timing: Source | None
    stress: Source | None
    place: dict[str, str]  # in the tables

    @property
    def name(self) -> str:
        """The dataset goes last, since MLflow's table cuts names short and has a column for it."""
        name, dataset = self.job.info["name"], self.job.info["dataset"]
        return f"{name.removeprefix(f'{dataset} / ')} / {dataset}"[:250]

    @property
    def state(self) -> str:
        """Of all that can change while the fit stays the same."""
        return digest([each and each.digest for each in (self.timing, self.stress)], self.place)

    @property
    def params(self) -> dict[str, str]:
        info = self.job.info
        settings = {f"{name}_" if name in LABELS else name: value for name, value in info["settings"].items()}
        labels = {name: info[name] for name in LABELS if info[name] != ""}
        return {name: str(value) for name, value in (labels | settings).items()}

    @property
    def tags(self) -> dict[str, str]:
        info, stages = self.job.info, {"timing": self.timing, "stress": self.stress}
        tags = {name: info[name] for name in FACTS if name in info}
        tags |= {f"version.{name}": version for name, version in info.get("versions", {}).items()}
        tags |= {stage: each.info.get("error", "ok") for stage, each in stages.items() if each}
        return {name: str(value) for name, value in (tags | self.place).items()}

    def scores(self) -> Iterator[Point]:
        info = self.job.info
        yield from _points(info.get("metrics", {}) | {name: info.get(name) for name in COSTS}, self.job)
        if self.timing:
            yield from _points(self.timing.info.get("metrics", {}), self.timing)
        if self.stress and self.stress.info["status"] == "ok":
            yield from _points(_accuracy_by_fault(self.stress.info["conditions"]), self.stress)

    def curve(self, store: Store) -> Iterator[Point]:
        record = store.find("jobs", self.key, arrays=lambda name: name == "curve")
        for epoch, nll, accuracy in record.arrays.get("curve", []) if record else []:
            yield from _points({"train/nll": nll, "train/accuracy": accuracy}, self.job, int(epoch))


def read_entries(store: Store) -> Iterator[Entry]:
    places = {
        job["key"]: {"in_tables": "yes"} | {name: cell["labels"][name] for name in ("trials", "study")}
        # Studies go first, so that a job that is also in the main comparison is labelled as such.
        for cell in sorted(Index.read(store).cells, key=lambda cell: not cell["labels"]["study"])
        for job in cell["jobs"]
    }
    for key in store.keys("jobs"):
        if job := _stored(store, "jobs", key):
            place = places.get(key, {"in_tables": "no"})
            yield Entry(key, job, _stored(store, "timing", key), _stored(store, "stress", key), place)


def _stored(store: Store, kind: Kind, key: str) -> Source | None:
    try:
        return _read(store, kind, key, store.path(kind, key).stat().st_mtime_ns)
    except FileNotFoundError:
        return None


@cache
def _read(store: Store, kind: Kind, key: str, written: int) -> Source | None:
    record = store.find(kind, key)
    return Source(record.info, written // 10**6, digest(record.info)) if record else None


def _accuracy_by_fault(conditions: list[Json]) -> dict[str, float]:
    """The mean over its severities."""
    accuracies = defaultdict(list)
    for row in conditions:
        name = re.sub(r"[^\w-]", "_", row["fault"])[:200]  # MLflow refuses most punctuation
        accuracies[f"stress/{name}"].append(row["accuracy"])
    return {name: fmean(values) for name, values in accuracies.items()}


def _points(values: dict[str, Any], source: Source, step: int = 0) -> Iterator[Point]:
    for name, value in values.items():
        if value is not None and math.isfinite(value):
            yield Point(name, float(value), source.written, step)
