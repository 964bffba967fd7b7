"""Timing stored models, one after another, while nothing else runs."""

from collections.abc import Sequence

import torch

from viewbench.datasets.dataset import Dataset
from viewbench.evaluation.timing import time_inference
from viewbench.planning.jobs import Job
from viewbench.stages.stage import Stage, Stored, hardware, restored
from viewbench.storage.records import Record


class Timing(Stage):
    kind, verb, alone = "timing", "Timing", True

    def run(
        self, dataset: Dataset, jobs: Sequence[Job], stored: Stored, device: torch.device
    ) -> list[Record]:
        views, records = list(dataset.views.values()), []
        for job in jobs:
            times = time_inference(restored(job, stored, device), views, job.partition.test)
            records.append(self.succeeded(job, {"metrics": times, "device": hardware(device)}))
        return records
