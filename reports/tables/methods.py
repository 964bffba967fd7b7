"""What the tables with one row per method share: the first column, absent cells and the notes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Cell, Column, Place, Table
from viewbench.reports.tables.scores import DECLINED, NOT_RUN, Metric, Score, score_column, summarise
from viewbench.reports.words import listing, shorten

Measure = tuple[str, pd.Series, Metric]  # a header, one value per job, and how to print it

MARKS = {
    "†": "Reconstructed without the method's code or full text.",
    "‡": "Brings its own backbone, in place of the shared encoder.",
}
MOST_REASONS = 5


def measures_table(
    comparison: Comparison,
    jobs: pd.DataFrame,
    measures: Iterable[Measure],
    *,
    name: Sequence[str],
    title: str,
    caption: str,
    averaged: bool = False,
    place: Place,
) -> Table:
    """Methods against measures: mean ± spread on the one dataset in `jobs`, or `averaged` over several."""
    datasets = sorted(set(jobs.dataset))
    shown = {*jobs.method, *(method for method, dataset in comparison.declined if dataset in datasets)}
    methods = [method for method in comparison.methods if method in shown]
    columns = [method_column(comparison, methods)]
    for header, values, metric in measures:
        scores = summarise(jobs, values, ["method", "dataset"])
        entries = [on_dataset(comparison, scores, methods, dataset) for dataset in datasets]
        columns.append(score_column(header, map(_mean, *entries) if averaged else entries[0], metric))
    notes = method_notes(comparison, methods, datasets)
    if averaged and place == "body" and (others := sorted({*comparison.datasets} - {*datasets})):
        notes.append(f"Left out of these means, since some methods have no result there: {listing(others)}.")
    return Table(comparison.setup.name(*name), title, caption, columns, notes, place)


def on_common_datasets(comparison: Comparison, jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs on those datasets that the largest set of methods finished, so that means compare alike."""
    entrants = {
        dataset: set(methods) & comparison.contests[dataset].accuracy.keys()
        for dataset, methods in jobs.groupby("dataset").method.unique().items()
        if dataset in comparison.contests
    }
    most = max(entrants.values(), key=len, default=None)
    return jobs[jobs.dataset.isin([dataset for dataset, methods in entrants.items() if methods == most])]


def method_column(comparison: Comparison, methods: Iterable[str], header: str = "Method") -> Column:
    cells = []
    for name in methods:
        card, title = comparison.results.methods[name], comparison.titles[name]
        own_backbone = card.own_backbone and comparison.setup.protocol == "fair"
        mark = "†" * (card.fidelity == "reconstruction") + "‡" * own_backbone
        evident = name in (title, title.lower()) or title.endswith(f"({name})")
        cells.append(Cell(title, mark=mark, alias="" if evident else name))
    return Column(header, cells, "label")


def on_dataset(
    comparison: Comparison, scores: Mapping[Any, Score], methods: Iterable[str], dataset: str
) -> list[Score | Cell]:
    """Each method's entry in `scores`, which is keyed by (method, dataset), or why it has none."""
    cells = [(method, dataset) for method in methods]
    return [scores.get(cell, DECLINED if cell in comparison.declined else NOT_RUN) for cell in cells]


def method_notes(
    comparison: Comparison, methods: Collection[str], datasets: Collection[str] = ()
) -> list[str]:
    """The meaning of each mark, and the reason for each dash and each failure on `datasets`."""
    marks = "".join(cell.mark for cell in method_column(comparison, methods).cells)
    declined, failed = (
        [(comparison.titles[m], d, why) for (m, d), why in cells.items() if m in methods and d in datasets]
        for cells in (comparison.declined, comparison.failed)
    )
    return [
        *(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in marks),
        *reason_notes("A dash means declined", declined),
        *reason_notes("Failed", failed),
    ]


def reason_notes(verdict: str, cases: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """One note per distinct reason in `cases`, which are (who, dataset, reason)."""
    grouped: dict[str, set[str]] = {}
    for who, dataset, reason in cases:
        grouped.setdefault(shorten(reason, 240).rstrip(". "), set()).add(f"{who} on {dataset}")
    reasons = list(grouped.items())
    for reason, cells in reasons[:MOST_REASONS]:
        yield f"{verdict}: {listing(sorted(cells), most=6)} ({reason})."
    if rest := {cell for _, cells in reasons[MOST_REASONS:] for cell in cells}:
        yield f"{verdict}, for other reasons: {listing(sorted(rest), most=6)}."


def _mean(*entries: Score | Cell) -> Score | Cell:
    """One method's mean over datasets, or what it lacks on the first that it did not finish."""
    lacking = [entry for entry in entries if isinstance(entry, Cell) or entry.failed]
    means = [entry.mean for entry in entries if isinstance(entry, Score)]
    return lacking[0] if lacking else Score(sum(means) / len(means))
