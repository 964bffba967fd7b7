"""Stressing the stored models of one partition together, so that its rows are corrupted once."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.faults import Fault
from viewbench.datasets.splits import Split
from viewbench.digests import digest, source_digest
from viewbench.evaluation.stress import conditions, stress
from viewbench.planning.jobs import Job
from viewbench.stages.stage import Stage, Stored, restored
from viewbench.storage.records import Record
from viewbench.storage.store import Store


class Stress(Stage):
    kind, verb = "stress", "Stressing"

    def __init__(self, faults: Mapping[str, Fault], datasets: Mapping[str, Dataset]) -> None:
        self.faults = dict(faults)
        self._views = {name: list(dataset.views) for name, dataset in datasets.items()}
        self._digests = {
            f"fault/{name}": digest(source_digest(each.apply), each.severities, source_digest(stress))
            for name, each in faults.items()
        }

    def group(self, job: Job) -> tuple[object, ...]:
        return job.dataset, job.partition.key

    def current(self, job: Job) -> dict[str, Any]:
        return {**self._digests, "views": self._views[job.dataset]}

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        partition, models = jobs[0].partition, [restored(job, stored, device) for job in jobs]
        results = stress(models, self.faults, dataset, Split(partition.train, partition.test), partition.seed)
        return [
            self.succeeded(job, {"conditions": rows}, arrays)
            for job, (rows, arrays) in zip(jobs, results, strict=True)
        ]

    def failed(self, job: Job, error: str) -> Record:
        """With a row of blanks for each condition, so that no mean leaves the job out in silence."""
        record, planned = super().failed(job, error), conditions(self.faults, self._views[job.dataset])
        record.info["conditions"] = [each._asdict() for each in planned]
        return record

    def merged(self, record: Record, store: Store) -> Record:
        """Faults that an earlier run had and this one lacks, such as a plugin's, keep their scores."""
        if not (earlier := store.find(self.kind, record.key, arrays=True)):
            return record
        scored = {row["fault"] for row in record.info["conditions"]}
        rows = [row for row in earlier.info["conditions"] if row["fault"] not in scored and "accuracy" in row]
        names = {f"{part}/{row['fault']}" for row in rows for part in ("fault", "stress")}
        digests = {name: value for name, value in earlier.info.items() if name in names}
        arrays = {name: array for name, array in earlier.arrays.items() if name in names}
        info = digests | record.info | {"conditions": [*record.info["conditions"], *rows]}
        return Record(self.kind, record.key, info, arrays | record.arrays)
