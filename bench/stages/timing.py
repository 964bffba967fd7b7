"""Timing stored models, one after another, while nothing else runs."""

from collections.abc import Sequence
from typing import Any

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.evaluation.timing import time_inference
from viewbench.planning.jobs import Job
from viewbench.stages.stage import Stage, Stored, hardware, restored
from viewbench.storage.records import Record


class Timing(Stage):
    kind, verb, alone = "timing", "Timing", True

    def __init__(self, on_gpu: bool) -> None:
        self._on_gpu = on_gpu

    def current(self, job: Job) -> dict[str, Any]:
        return {"on_gpu": self._on_gpu}  # so that the methods of one run are timed on one kind of device

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        views, records = list(dataset.views.values()), []
        for job in jobs:
            times = time_inference(restored(job, stored, device), views, job.partition.test)
            records.append(self.succeeded(job, {"metrics": times, "device": hardware(device)}))
        return records
