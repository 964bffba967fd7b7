"""Running a benchmark from Python."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from viewbench.planning.experiment import Experiment
from viewbench.runner import run_experiment

log = logging.getLogger(__name__)


def run(suite: str | Path | None = None, **options: Any) -> pd.DataFrame:
    """Run a benchmark, and return the folder's `results.csv`.

    The options are those of a suite file: `datasets`, `methods`, `seeds`, `set`, `out` and so on. A dataset
    may also be a `Dataset`, and a method a class. A failed job is a row with the status "failed".
    """
    summary = run_experiment(Experiment.of(suite, **options), Console(stderr=True))
    for failure in summary.failures:
        log.warning("%s", failure)
    return summary.results.jobs
