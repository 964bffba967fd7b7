"""What each method costs to store, run and train."""

from collections.abc import Iterator, Sequence

import pandas as pd

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Place, Table
from viewbench.reports.tables.methods import measures_table, on_common_datasets
from viewbench.reports.tables.scores import INFERENCE, LATENCY, PARAMS, TRAINING, TRAINING_PARAMS
from viewbench.reports.words import listing

COSTS = (PARAMS, TRAINING_PARAMS, INFERENCE, LATENCY, TRAINING)


def efficiency(comparison: Comparison) -> Iterator[Table]:
    """The means over datasets, unless no method finished any."""
    if len(jobs := on_common_datasets(comparison, comparison.jobs)):
        yield _table(comparison, jobs, ["efficiency"], "Efficiency", "body")


def efficiency_by_dataset(comparison: Comparison) -> Iterator[Table]:
    if len(comparison.datasets) > 1:
        for dataset, jobs in comparison.jobs.groupby("dataset"):
            if dataset in comparison.contests:
                yield _table(
                    comparison, jobs, ["efficiency", dataset], f"Efficiency on {dataset}", "appendix"
                )


def _table(
    comparison: Comparison, jobs: pd.DataFrame, name: Sequence[str], title: str, place: Place
) -> Table:
    devices = listing(sorted(set(jobs.device[jobs.status == "ok"])))
    caption = (
        f"Means on {listing(sorted(set(jobs.dataset)))}; device {devices}. Parameters are those used at "
        "inference, with those that only training uses apart. Inference is for all test rows and latency for "
        f"one. {protocol.conditions(comparison.setup, jobs)}"
    )
    measures = [(metric.title, jobs[metric.column], metric) for metric in COSTS]
    return measures_table(
        comparison, jobs, measures, name=name, title=title, caption=caption, averaged=True, place=place
    )
