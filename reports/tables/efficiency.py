"""What each method costs to store, run and train."""

from collections.abc import Iterator, Sequence

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Place, Table
from viewbench.reports.tables.methods import common_datasets, method_column, method_notes, over_datasets
from viewbench.reports.tables.scores import (
    INFERENCE,
    LATENCY,
    PARAMS,
    TRAINING,
    TRAINING_PARAMS,
    score_column,
    summarise,
)
from viewbench.reports.words import listing


def efficiency(comparison: Comparison) -> list[Table]:
    """The means over datasets, unless no method finished any."""
    datasets = common_datasets(comparison, comparison.jobs)
    return [_table(comparison, datasets, ["efficiency"], "Efficiency", "body")] if datasets else []


def efficiency_by_dataset(comparison: Comparison) -> Iterator[Table]:
    if len(comparison.contests) > 1:
        for name in comparison.contests:
            yield _table(comparison, [name], ["efficiency", name], f"Efficiency on {name}", "appendix")


def _table(
    comparison: Comparison, datasets: Sequence[str], name: list[str], title: str, place: Place
) -> Table:
    jobs, methods = comparison.jobs[comparison.jobs.dataset.isin(datasets)], comparison.methods
    columns = [method_column(comparison, methods)]
    for metric in (PARAMS, TRAINING_PARAMS, INFERENCE, LATENCY, TRAINING):
        scores = summarise(jobs, jobs[metric.column], ["method", "dataset"])
        columns.append(
            score_column(metric.title, over_datasets(comparison, scores, methods, datasets), metric)
        )
    devices = listing(sorted(set(jobs.device[jobs.status == "ok"])))
    caption = (
        f"Means on {listing(datasets)}; device {devices}. Parameters are those used at inference. Inference "
        f"is for all test rows and latency for one. {protocol.conditions(comparison.setup, jobs)}"
    )
    notes = method_notes(comparison, methods, datasets)
    if place == "body" and (others := [name for name in comparison.datasets if name not in datasets]):
        notes.append(f"Left out of these means, since some methods have no result there: {listing(others)}.")
    return Table(comparison.setup.name(*name), title, caption, columns, notes, place)
