"""Reading a folder's current results as the tables that reports are made from."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from viewbench.reports.results import SETUP, DatasetCard, MethodCard, Results
from viewbench.storage.index import Index, Json
from viewbench.storage.store import Store

METRICS = ["accuracy", "precision_macro", "recall_macro", "f1_macro", "nll", "brier", "ece", "error_auroc"]
COSTS = ["params", "training_params", "train_seconds", "inference_ms", "latency_ms"]
JOB_COLUMNS = [
    *("dataset", "method", "variant", "protocol", "seed", "fold", "status", *METRICS, *COSTS),
    *("split", "label_noise", "trials", "study", "value", "train_rows", "test_rows"),
    *("device", "error", "settings", "tuned", "key"),
]
STRESS_SCORES = ["accuracy", "nll", "error_auroc", "corruption_auroc"]
ROBUSTNESS_COLUMNS = [
    "dataset",
    "method",
    "seed",
    "fold",
    "fault",
    "severity",
    "view",
    *STRESS_SCORES,
    *SETUP,
    "key",
]
LOST: Json = {"status": "failed", "error": "its result file is missing or damaged; repeat the run"}


def read_results(store: Store) -> Results:
    index = Index.read(store)
    entries = [(cell, job) for cell in index.cells for job in cell["jobs"]]
    jobs = pd.DataFrame([_job_row(store, *entry) for entry in entries], columns=JOB_COLUMNS)
    robustness = pd.DataFrame(
        [row for entry in entries for row in _stress_rows(store, *entry)], columns=ROBUSTNESS_COLUMNS
    )
    declined = [cell["labels"] | {"reason": cell["declined"]} for cell in index.cells if cell["declined"]]
    return Results(
        jobs.astype(dict.fromkeys([*METRICS, *COSTS, "value"], float)),
        robustness.astype(dict.fromkeys(["severity", *STRESS_SCORES], float)),
        pd.DataFrame(
            [row for row in declined if not row["study"]], columns=["dataset", "method", *SETUP, "reason"]
        ),
        {name: MethodCard(**card) for name, card in index.methods.items()},
        {name: _dataset_card(**card) for name, card in index.datasets.items()},
        partial(_arrays, store),
    )


def _dataset_card(classes: list[str], **rest: Any) -> DatasetCard:
    return DatasetCard(classes=tuple(classes), **rest)


def _job_row(store: Store, cell: Json, job: Json) -> Json:
    record = store.find("jobs", job["key"], arrays=_is_result)
    is_timed = record and record.ok and not cell["labels"]["study"]
    timing = store.find("timing", job["key"]) if is_timed else None
    info = record.info if record else LOST
    return {
        "error": "",
        **info,
        **info.get("metrics", {}),
        **(timing.info.get("metrics", {}) if timing else {}),
        **cell["labels"],
        **job,
        "value": np.nan if cell["value"] is None else cell["value"],
        "settings": json.dumps(info.get("settings", {})),
        "tuned": json.dumps(job["tuned"]),
    }


def _stress_rows(store: Store, cell: Json, job: Json) -> Iterator[Json]:
    if not cell["labels"]["study"] and (record := store.find("stress", job["key"])):
        yield from (cell["labels"] | job | row for row in record.info["conditions"])


def _arrays(store: Store, key: str) -> dict[str, NDArray[Any]]:
    stress = store.find("stress", key, arrays=True)
    return store.read("jobs", key, _is_result).arrays | (stress.arrays if stress else {})


def _is_result(array: str) -> bool:
    return not array.startswith(("method/", "scaling/"))
