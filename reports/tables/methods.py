"""What every table with one row per method shares: the first column, absent cells and the notes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Cell, Column
from viewbench.reports.tables.scores import DECLINED, NOT_RUN, Score
from viewbench.reports.words import listing, shorten

MARKS = {
    "†": "Reconstructed without the method's code or full text.",
    "‡": "Brings its own backbone, in place of the shared encoder.",
}
MOST_REASONS = 5


def method_column(comparison: Comparison, methods: Iterable[str]) -> Column:
    cells = []
    for name in methods:
        card, title = comparison.results.methods[name], comparison.titles[name]
        own_backbone = card.own_backbone and comparison.setup.protocol == "fair"
        mark = "†" * (card.fidelity == "reconstruction") + "‡" * own_backbone
        evident = name == title.lower() or title.endswith(f"({name})")
        cells.append(Cell(title, mark=mark, alias="" if evident else name))
    return Column("Method", cells, "label")


def on_dataset(
    comparison: Comparison, scores: Mapping[Any, Score], methods: Iterable[str], dataset: str
) -> list[Score | Cell]:
    """Each method's entry in `scores`, which is keyed by (method, dataset), or why it has none."""
    cells = [(method, dataset) for method in methods]
    return [scores.get(cell, DECLINED if cell in comparison.declined else NOT_RUN) for cell in cells]


def over_datasets(
    comparison: Comparison, scores: Mapping[Any, Score], methods: Sequence[str], datasets: Sequence[str]
) -> list[Score | Cell]:
    """Each method's mean over `datasets`, or what it lacks on the first that it did not finish."""
    means: list[Score | Cell] = []
    for entries in zip(*(on_dataset(comparison, scores, methods, name) for name in datasets), strict=True):
        whole = [entry.mean for entry in entries if isinstance(entry, Score) and not entry.failed]
        lacking = [entry for entry in entries if isinstance(entry, Cell) or entry.failed]
        means.append(lacking[0] if lacking else Score(sum(whole) / len(whole)))
    return means


def common_datasets(comparison: Comparison, among: pd.DataFrame) -> list[str]:
    """The datasets on which the largest set of methods in `among` finished, so that means compare alike."""
    entrants = {
        dataset: set(methods) & comparison.contests[dataset].accuracy.keys()
        for dataset, methods in among.groupby("dataset").method.unique().items()
        if dataset in comparison.contests
    }
    most = max(entrants.values(), key=len, default=None)
    return [dataset for dataset, methods in entrants.items() if methods == most]


def method_notes(comparison: Comparison, methods: Collection[str], datasets: Collection[str]) -> list[str]:
    """The meaning of each mark, and the reason for each dash and each failure."""
    marks = "".join(cell.mark for cell in method_column(comparison, methods).cells)
    declined = [(m, d, why) for (m, d), why in comparison.declined.items() if m in methods and d in datasets]
    failed = comparison.jobs[comparison.jobs.status != "ok"]
    return [
        *(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in marks),
        *_reasons("A dash means declined", ((comparison.titles[m], d, why) for m, d, why in declined)),
        *failure_notes(
            failed[failed.method.isin(methods) & failed.dataset.isin(datasets)], comparison.titles
        ),
    ]


def failure_notes(failed: pd.DataFrame, titles: Mapping[str, str]) -> Iterator[str]:
    cases = ((job.variant or titles[job.method], job.dataset, job.error) for job in failed.itertuples())
    return _reasons("Failed", cases)


def _reasons(verdict: str, cases: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """One note per distinct reason in `cases`, which are (who, dataset, reason)."""
    grouped: dict[str, set[str]] = {}
    for who, dataset, reason in cases:
        grouped.setdefault(shorten(reason, 240).rstrip(". "), set()).add(f"{who} on {dataset}")
    reasons = list(grouped.items())
    for reason, cells in reasons[:MOST_REASONS]:
        yield f"{verdict}: {listing(sorted(cells), most=6)} ({reason})."
    if rest := {cell for _, cells in reasons[MOST_REASONS:] for cell in cells}:
        yield f"{verdict}, for other reasons: {listing(sorted(rest), most=6)}."
