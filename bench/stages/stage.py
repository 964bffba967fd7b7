"""What the scheduler needs to know of any stage."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.planning.jobs import Job
from viewbench.storage.records import Kind, Record
from viewbench.storage.store import Store
from viewbench.training.model import Arrays, Model

Stored = Mapping[str, Record]  # by key

MOST_PROBABILITIES = 2**24


class Stage:
    """Turns jobs of one dataset into records. It runs in a worker, and touches no file."""

    kind: ClassVar[Kind]
    verb: ClassVar[str]
    alone: ClassVar[bool] = False  # nothing else may run beside it
    most_jobs = 16  # in one task, counting those that share a fit once

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        raise NotImplementedError

    def task_size(self, job: Job) -> int:
        """How many jobs like this one a task takes. Their test probabilities all travel with it."""
        return max(1, min(self.most_jobs, MOST_PROBABILITIES // (len(job.partition.test) * job.task.classes)))

    def group(self, job: Job) -> tuple[object, ...]:
        """Jobs of one group can be done together."""
        return (job.dataset,)

    def needs(self, job: Job) -> tuple[Kind, str]:
        """The record that `run` finds in `stored`, if the store has it."""
        return "jobs", job.key

    def cost(self, job: Job) -> float:
        """Roughly its seconds, to order the work and to estimate the time left."""
        return 1

    def current(self, job: Job) -> dict[str, Any]:
        """What a stored record's info must hold for it to stand."""
        return {}

    def succeeded(self, job: Job, info: dict[str, Any], arrays: Arrays | None = None) -> Record:
        whole = job.describe() | self.current(job) | info | {"status": "ok"}
        return Record(self.kind, job.key, whole, arrays or {})

    def failed(self, job: Job, error: str) -> Record:
        return Record(self.kind, job.key, job.describe() | {"status": "failed", "error": error})

    def merged(self, record: Record, store: Store) -> Record:
        """In the coordinator: `record`, with whatever must outlive the stored one that it replaces."""
        return record


def restored(job: Job, stored: Stored, device: torch.device) -> Model:
    return Model.restore(job.method, job.task, job.settings, stored[job.key].arrays, device)


def hardware(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
