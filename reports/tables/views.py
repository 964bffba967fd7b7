"""What each view is worth: alone against the fused result, and when it is removed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Table
from viewbench.reports.tables.methods import measures_table
from viewbench.reports.tables.scores import ACCURACY

UNRANKED = replace(ACCURACY, better=0)  # these tables are read along a row


def view_accuracies(comparison: Comparison, jobs: pd.DataFrame) -> pd.DataFrame:
    """Jobs × view numbers: each view's own accuracy on the rows that have it, for methods that tell it."""
    accuracies = {}
    for _, cell in jobs[jobs.status == "ok"].groupby(["method", "dataset"]).key:
        for index, key in cell.items():
            arrays = comparison.results.arrays(key)
            if "view_predictions" not in arrays:
                break
            predictions = arrays["view_predictions"]  # (V, n)
            present = (predictions >= 0).sum(1)
            accuracies[index] = (predictions == arrays["labels"]).sum(1) / np.where(present, present, np.nan)
    return pd.DataFrame(list(accuracies.values()), index=list(accuracies))


def views_alone(comparison: Comparison) -> Iterator[Table]:
    for dataset, jobs in comparison.jobs.groupby("dataset"):
        alone = view_accuracies(comparison, jobs)
        if alone.empty:
            continue
        jobs = jobs[jobs.method.isin(jobs.method[alone.index])]
        # A method may add a view of its own making after the dataset's.
        views = zip(comparison.results.datasets[dataset].views, alone.columns, strict=False)
        yield measures_table(
            comparison,
            jobs,
            [
                *((view, alone[number], UNRANKED) for view, number in views),
                ("Fused", jobs.accuracy, ACCURACY),
            ],
            name=("views", dataset),
            title=f"Each view alone on {dataset}",
            caption="Accuracy (%) of each view's own prediction inside the trained model, on the test "
            "rows that have the view, against the fused prediction. "
            f"{protocol.caption(comparison.setup, jobs)}",
            place=comparison.details,
        )


def views_removed(comparison: Comparison) -> Iterator[Table]:
    for dataset, rows in comparison.robustness.groupby("dataset"):
        removed = dict(list(rows[rows.fault == "without_view"].groupby("view")))
        if not removed:
            continue
        jobs = comparison.stressed[comparison.stressed.dataset == dataset]
        measures = [
            (f"Without {view}", jobs.key.map(removed[view].groupby("key").accuracy.mean()), UNRANKED)
            for view in comparison.results.datasets[dataset].views
            if view in removed
        ]
        yield measures_table(
            comparison,
            jobs,
            [("All views", jobs.accuracy, UNRANKED), *measures],
            name=("without", dataset),
            title=f"Each view removed on {dataset}",
            caption="Accuracy (%) when one view is missing from every test row, with no retraining. "
            f"{protocol.caption(comparison.setup, jobs)}",
            place=comparison.details,
        )
