"""How each method fares on corrupted test rows, and whether its uncertainty notices."""

from collections.abc import Iterator

import pandas as pd

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Table
from viewbench.reports.tables.methods import Measure, measures_table, on_common_datasets
from viewbench.reports.tables.scores import ACCURACY, CORRUPTION_AUROC, ERROR_AUROC, Metric
from viewbench.reports.words import listing

LOSS = Metric("loss", "Loss", scale=100, better=-1)
ACCURACY_CAPTION = (
    "Accuracy (%) with no retraining, averaged over each fault's severities. Mean is over the faults, and "
    "loss is clean minus mean."
)
AUROCS = {
    ERROR_AUROC: "How well uncertainty picks out the errors under each fault",
    CORRUPTION_AUROC: "How well uncertainty tells corrupted rows from clean ones",
}


def robustness(comparison: Comparison) -> Iterator[Table]:
    jobs, setup = on_common_datasets(comparison, comparison.stressed), comparison.setup
    if jobs.empty or comparison.faults.empty:
        return
    scope = f"Means on {listing(sorted(set(jobs.dataset)))}. {protocol.conditions(setup, jobs)}"
    texts = {ACCURACY: ("Robustness", ACCURACY_CAPTION)} | {
        metric: (f"{metric.title} by fault", f"{text}, averaged over severities; 50 is chance.")
        for metric, text in AUROCS.items()
    }
    for metric, (title, caption) in texts.items():
        yield measures_table(
            comparison,
            jobs,
            _measures(comparison, jobs, metric),
            name=("robustness", metric.column),
            title=title,
            caption=f"{caption} {scope}",
            averaged=True,
            place="body",
        )
    for dataset, jobs in comparison.stressed.groupby("dataset"):
        yield measures_table(
            comparison,
            jobs,
            _measures(comparison, jobs, ACCURACY),
            name=("faults", dataset),
            title=f"Robustness on {dataset}",
            caption=f"{ACCURACY_CAPTION} {protocol.caption(setup, jobs)}",
            place="appendix",
        )


def fully_stressed(comparison: Comparison) -> pd.DataFrame:
    """The stressed jobs that can be averaged: on common datasets, and of methods with no failure."""
    jobs = on_common_datasets(comparison, comparison.stressed)
    return jobs[~jobs.method.isin(jobs.method[jobs.status != "ok"])]


def by_fault(comparison: Comparison, jobs: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Jobs × faults, averaged over severities."""
    rows = comparison.faults[comparison.faults.key.isin(jobs.key)]
    means = rows.groupby(["key", "fault"])[metric.column].mean().unstack()
    return means.reindex(index=jobs.key, columns=rows.fault.unique()).set_index(jobs.index)


def _measures(comparison: Comparison, jobs: pd.DataFrame, metric: Metric) -> list[Measure]:
    faults = by_fault(comparison, jobs, metric)
    measures = [(fault, faults[fault], metric) for fault in faults]
    if metric is not ACCURACY:
        return measures
    mean = faults.mean(axis=1, skipna=False)  # a job that lacks a fault must not look the better for it
    return [
        ("Clean", jobs.accuracy, metric),
        *measures,
        ("Mean", mean, metric),
        ("Loss", jobs.accuracy - mean, LOSS),
    ]
