"""Methods against datasets: accuracy with its ranks and significance marks, and the other metrics."""

from collections.abc import Iterator
from dataclasses import replace

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Cell, Table
from viewbench.reports.tables.methods import method_column, method_notes, on_dataset
from viewbench.reports.tables.scores import ACCURACY, ERROR_AUROC, Metric, Score, score_column, summarise
from viewbench.reports.tables.ties import contest_notes, tied_rows
from viewbench.reports.words import listing

RANK = Metric("rank", "Avg. rank", better=-1)


def leaderboard(comparison: Comparison) -> Iterator[Table]:
    """The main table, unless the setup holds only studies."""
    if not comparison.methods:
        return
    table = metric_table(comparison, ACCURACY)
    notes = [
        *contest_notes(comparison.setup, comparison.contests, comparison.titles.__getitem__),
        *table.notes,
    ]
    columns = list(table.columns)
    if len(comparison.datasets) > 1 and len(comparison.methods) > 1:
        ranks = comparison.ranks
        if len(ranks):
            scores = [Score(ranks[name]) if name in ranks else Cell("") for name in comparison.methods]
            columns.append(score_column(RANK.title, scores, RANK))
        notes += _rank_notes(comparison)
    yield replace(table, columns=columns, notes=[*notes, *_split_notes(comparison)])


def metric_table(comparison: Comparison, metric: Metric) -> Table:
    jobs, methods, setup = comparison.jobs, comparison.methods, comparison.setup
    scores = summarise(jobs, jobs[metric.column], ["method", "dataset"])
    columns = [method_column(comparison, methods)]
    for dataset in comparison.datasets:
        tied = tied_rows(comparison.contests.get(dataset), methods) if metric is ACCURACY else []
        columns.append(score_column(dataset, on_dataset(comparison, scores, methods, dataset), metric, tied))
    caption = protocol.caption(setup, jobs)
    if metric.better < 0:
        caption = f"Lower is better. {caption}"
    if metric is ERROR_AUROC:
        caption = f"How well uncertainty picks out errors, on the splits that have any. {caption}"
    notes = method_notes(comparison, methods, comparison.datasets)
    return Table(setup.name(metric.column), metric.title, caption, columns, notes)


def _rank_notes(comparison: Comparison) -> Iterator[str]:
    if comparison.ranks.empty:
        yield "No average rank: fewer than two methods finished on every dataset."
        return
    if comparison.unranked:
        yield f"Left out of the ranking, for an incomplete row: {listing(comparison.unranked, most=40)}."
    if datasets := [name for name in comparison.datasets if name not in comparison.complete]:
        yield f"Left out of the ranking, with nothing to compare: {listing(datasets, most=40)}."


def _split_notes(comparison: Comparison) -> Iterator[str]:
    sizes = comparison.jobs.groupby(["dataset", "method"]).size()
    most = sizes.groupby("dataset").max()
    fewer = [
        f"{comparison.titles[method]} on {dataset} ({size} of {most[dataset]})"
        for (dataset, method), size in sizes.items()
        if size < most[dataset]
    ]
    if fewer:
        yield f"Means over fewer runs than the rest of their column: {listing(fewer, most=6)}."
