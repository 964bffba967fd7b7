"""Corrupting the training labels of a planned comparison. Every method gets the same wrong labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from viewbench.datasets.dataset import Indices
from viewbench.datasets.label_noise import instance_noise, uniform_noise
from viewbench.errors import InputError
from viewbench.methods.evidential.tmc import Tmc
from viewbench.planning.cells import Cell
from viewbench.planning.jobs import Job, Partition
from viewbench.storage.store import Store


def with_label_noise(
    cells: Sequence[Cell], noise: str, store: Store, run: Callable[[Sequence[Job]], None]
) -> list[Cell]:
    """`noise` is KIND:RATE. `run` brings the results of jobs into the store."""
    kind, rate = noise.split(":")
    jobs = {job.partition: job for cell in cells for job in cell.jobs}
    if kind == "uniform":
        labels = {
            each: uniform_noise(each.train_labels, job.task.classes, float(rate), each.seed)
            for each, job in jobs.items()
        }
    else:
        labels = _instance_labels(jobs, float(rate), store, run)
    noisy = {partition: replace(partition, train_labels=labels[partition]) for partition in jobs}
    return [
        replace(
            cell, jobs=[replace(job, partition=noisy[job.partition], label_noise=noise) for job in cell.jobs]
        )
        for cell in cells
    ]


def _instance_labels(
    jobs: Mapping[Partition, Job], rate: float, store: Store, run: Callable[[Sequence[Job]], None]
) -> dict[Partition, Indices]:
    """TMNR's recipe: rows that a TMC model is unsure of get the wrong class that it likes best."""
    judges = {
        each: replace(job, method=Tmc, protocol="fair", settings=Tmc.resolve({})).on(
            replace(each, test=each.train, test_labels=each.train_labels), "label noise"
        )
        for each, job in jobs.items()
    }
    run(list(judges.values()))
    labels = {}
    for partition, judge in judges.items():
        record = store.read("jobs", judge.key)
        if not record.ok:
            raise InputError(f"the label noise for {judge.name} could not be made: {record.info['error']}")
        probs, uncertainty = (
            record.arrays[name][np.argsort(record.arrays["rows"])] for name in ("probs", "uncertainty")
        )
        labels[partition] = instance_noise(partition.train_labels, probs, uncertainty, rate, partition.seed)
    return labels
