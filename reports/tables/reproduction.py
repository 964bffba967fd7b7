"""Published numbers beside the measured ones, under the `paper` protocol."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from viewbench.reports import protocol, published
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Cell, Column, Table
from viewbench.reports.tables.methods import method_column, method_notes
from viewbench.reports.tables.scores import ACCURACY, F1, INFERENCE, PRECISION, Metric, Score, summarise
from viewbench.reports.tables.views import view_accuracies
from viewbench.reports.words import signed

Pairs = list[tuple[Any, Score]]  # a published row, and what was measured

ALL_PARAMS = Metric("all_params", "Parameters", digits=0)
METRICS = {metric.column: metric for metric in (ACCURACY, PRECISION, F1, ALL_PARAMS, INFERENCE)}


def reproduction(comparison: Comparison) -> Iterator[Table]:
    """One table for each published table of which something was measured."""
    if comparison.setup.protocol != "paper" or comparison.setup.label_noise:
        return
    numbers = published.numbers()
    numbers = numbers[
        [cell in comparison.cells for cell in zip(numbers.method, numbers.dataset, strict=True)]
    ]
    said: set[str] = set()
    for (paper, number), rows in numbers.groupby(["paper", "table"], sort=False):
        if (jobs := _jobs(comparison, rows)).empty:
            continue
        measured = _measure(jobs, rows)
        rows = rows.sort_values(["metric", "dataset"], kind="stable")
        pairs = [
            (row, measured[key])
            for row in rows.itertuples()
            if (key := (row.metric, row.method, row.dataset, row.variant)) in measured
        ]
        if pairs:
            notes = [note for note in _notes(comparison, paper, number, pairs) if note not in said]
            said.update(notes)
            conditions = protocol.caption(comparison.setup, jobs[jobs.dataset.isin(rows.dataset)])
            caption = f"The gap is measured minus published. {conditions}"
            yield _table(comparison, paper, number, pairs, caption, notes)


def _jobs(comparison: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    """Those that answer the published table `rows`, under its names for the variants."""
    jobs = comparison.jobs[comparison.jobs.method.isin(rows.method)]
    if rows.variant.str.startswith("view_").any():
        alone = view_accuracies(comparison, jobs)
        views = [jobs.assign(variant=f"view_{view}", accuracy=alone[view]) for view in alone]
        jobs = pd.concat([*views, jobs.assign(variant="full")], ignore_index=True)
    elif rows.variant.ne("").any():
        studies = comparison.studies
        jobs = studies[studies.method.isin(rows.method) & studies.variant.isin(rows.variant)]
        if not jobs.empty:  # another study may reuse a label, so take the one that has the most of them
            jobs = jobs[jobs.study == jobs.groupby("study").variant.nunique().idxmax()]
    return jobs


def _measure(jobs: pd.DataFrame, rows: pd.DataFrame) -> dict[tuple[str, ...], Score]:
    """(metric, method, dataset, variant) -> score."""
    jobs = jobs.assign(all_params=jobs.params + jobs.training_params)
    return {
        (metric, *key): score
        for metric in rows.metric.unique()
        for key, score in summarise(jobs, jobs[metric], ["method", "dataset", "variant"]).items()
    }


def _notes(comparison: Comparison, paper: str, number: int, pairs: Pairs) -> Iterator[str]:
    known = published.notes()
    methods, datasets = {row.method for row, _ in pairs}, {row.dataset for row, _ in pairs}
    yield known["papers"][paper]
    yield from (note for name, note in known["tables"].items() if name == f"{paper} {number}")
    yield from (f"{comparison.titles[m]}: {note}" for m, note in known["methods"].items() if m in methods)
    yield from (f"{name}: {note}" for name, note in known["datasets"].items() if name in datasets)


def _table(
    comparison: Comparison, paper: str, number: int, pairs: Pairs, caption: str, notes: list[str]
) -> Table:
    rows = [row for row, _ in pairs]
    methods, datasets = [row.method for row in rows], [row.dataset for row in rows]
    labels = [
        method_column(comparison, methods),
        Column.of("Dataset", datasets),
        Column.of("Variant", [row.variant for row in rows]),
        Column.of("Metric", [METRICS[row.metric].title for row in rows]),
    ]
    cells = zip(*(_cells(row, score) for row, score in pairs), strict=True)
    columns = [
        *(column for column in labels if any(cell.text for cell in column.cells)),
        *map(Column, ("Published", "Measured", "Gap"), cells),
    ]
    name = comparison.setup.name("reproduction", paper.lower(), str(number))
    title = f"{paper}'s Table {number}, reproduced"
    return Table(name, title, caption, columns, [*notes, *method_notes(comparison, methods, datasets)])


def _cells(row: Any, score: Score) -> tuple[Cell, Cell, Cell]:
    metric = METRICS[row.metric]
    target = Score(row.mean / metric.scale, row.std / metric.scale)
    gap = math.nan if score.failed or metric is INFERENCE else score.mean * metric.scale - row.mean
    return (
        target.cell(metric),
        score.cell(metric),
        Cell("") if math.isnan(gap) else Cell(signed(gap, metric.digits), gap),
    )
