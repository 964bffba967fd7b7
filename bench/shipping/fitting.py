"""Training on all the rows of a dataset, as a benchmark job trains on those of its split."""

import re
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.schema import Schema
from viewbench.datasets.splits import Split, default_scheme
from viewbench.errors import InputError, unknown
from viewbench.evaluation.scoring import DivergedError, finite
from viewbench.methods import Method, Settings, Task
from viewbench.methods.settings import PROTOCOLS, MethodError
from viewbench.planning.jobs import Job, Partition
from viewbench.scheduling.devices import worker_devices
from viewbench.shipping.predictor import Predictor
from viewbench.training.fitting import fit
from viewbench.training.model import CPU, ROWS_PER_BLOCK, Model

WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)


def job_on_all_rows(
    dataset: Dataset, method: type[Method], protocol: str, changes: Settings, seed: int
) -> Job:
    """Any validation rows that it needs are cut by the dataset's groups or times, if it has them."""
    if protocol not in PROTOCOLS:
        raise unknown("protocol", str(protocol), PROTOCOLS)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}")
    task, settings = (
        Task(dataset.widths, len(dataset.classes), len(dataset)),
        method.resolve(changes, protocol),
    )
    if reason := method.declines(task, settings):
        raise MethodError(f"{method.name} declines this data: {reason}")
    rows = np.arange(len(dataset))
    partition = Partition.of(dataset, default_scheme(dataset), int(seed), 0, Split(rows, rows[:0]))
    return Job(dataset.name, dataset.fingerprint, task, method, protocol, settings, partition)


def training_device(name: str) -> torch.device:
    """From auto, cpu, cuda or cuda:N."""
    if not worker_devices([name], 1)[0]:
        return CPU
    return torch.device(name if ":" in name else "cuda:0")


def train(job: Job, dataset: Dataset, device: torch.device) -> Predictor:
    """In this process. The result is rebuilt from its stored state, so saving it changes nothing."""
    views, order = list(dataset.views.values()), job.partition.order(dataset, job.method, job.settings)
    with torch.enable_grad():
        model = fit(job.method, views, job.task.classes, [order], device)[0].model
    sample = order.rows[:: 1 + len(order.rows) // ROWS_PER_BLOCK]
    try:
        finite(model.predict(views, sample))
        state = model.checked_state(job.settings, views, sample)
    except (DivergedError, ValueError) as error:
        raise MethodError(f"{job.method.name} failed: {error}") from error
    return Predictor(
        Model.restore(job.method, job.task, job.settings, state),
        Schema.of(dataset),
        _typed(dataset.classes),
        job.protocol,
        job.settings,
        job.partition.seed,
    )


def _typed(names: tuple[str, ...]) -> NDArray[Any]:
    """Whole numbers as integers, so that they equal the labels that pandas reads from the same file."""
    return np.array(names).astype(np.int64 if all(map(WHOLE_NUMBER.fullmatch, names)) else str)
