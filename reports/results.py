"""What a report is made from: plain tables and arrays, with no model in sight."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

SETUP = ["protocol", "split", "label_noise", "trials"]
"""Results are comparable only where these columns agree, so each combination has its own tables."""


@dataclass(frozen=True)
class MethodCard:
    title: str  # as papers print it
    family: str  # the folder of its file, or "own"
    fidelity: str  # "official code", "paper", "reconstruction" or "ours"
    own_backbone: bool  # it cannot take the shared encoder of the `fair` protocol
    bibtex: str  # one whole entry, or ""
    plugin: bool = False  # the user's own, which figures and tests put first


@dataclass(frozen=True)
class DatasetCard:
    rows: int
    classes: tuple[str, ...]
    views: dict[str, int]  # name -> width
    fingerprint: str
    credit: str


@dataclass(frozen=True)
class Results:
    """The contents of a results folder.

    `jobs` has one row per job:

    - `key`, which names its arrays; `dataset`, `method`, `seed`, `fold`, `train_rows`, `test_rows`
    - the `SETUP` columns: `protocol` (fair, paper), `split` (holdout, kfold, group, time, given; "3-fold"
      and so on for other than five folds), `label_noise`
      ("" or such as "uniform:0.2") and `trials` (0 when untuned)
    - `study` and `variant`, both "" in the main comparison. In an ablation, `study` is its title and
      `variant` the row's label. In a sweep, `study` is the setting's name and `value` (else NaN) its value.
    - `status` (ok, failed) and `error`; the metrics of a failed job are NaN
    - `accuracy`, `precision_macro`, `recall_macro`, `f1_macro`, `nll`, `brier`, `ece`, `error_auroc`
    - `params`, `training_params` (those that inference does not use), `train_seconds`, `device`,
      `inference_ms` (all test rows) and `latency_ms` (one row); studies are not timed, and have NaN
    - `settings`, all of them resolved, and `tuned`, those that tuning chose: JSON objects as text

    `robustness` has one row per stressed job, fault and severity: `key`, `dataset`, `method`, the `SETUP`
    columns, `seed`, `fold`, `fault`, `severity`, `view`, `accuracy`, `nll`, `error_auroc` and
    `corruption_auroc`. The fault "clean" is the baseline, and "without_view" removes the named `view` from
    every row; `view` is "" otherwise.

    `declined` has one row per method that cannot serve a dataset: `dataset`, `method`, the `SETUP`
    columns and `reason`.

    `arrays(key)` gives, for a job with n test rows, V views and K classes:

    - always `rows` (n,), `labels` (n,), `probs` (n, K) and `uncertainty` (n,)
    - if trained by gradient, `curve` (points, 3): epoch, training NLL, training accuracy
    - where the method has them, `view_predictions` (V, n), -1 for a missing view, and `view_weights` (V, n)
    - for the first seed and fold only, over the first m <= n test rows: `embeddings` (V, m, width),
      `signals/NAME` (V, m) such as CARG's consensus, and `matrices/NAME` (V, any) such as a view graph
    - if stressed, `stress/FAULT` (rows hit,): their uncertainty at that fault's highest severity
    """

    jobs: pd.DataFrame
    robustness: pd.DataFrame
    declined: pd.DataFrame
    methods: Mapping[str, MethodCard]
    datasets: Mapping[str, DatasetCard]
    arrays: Callable[[str], Mapping[str, NDArray[Any]]]
