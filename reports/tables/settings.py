"""The settings that methods ran with: their recipes, and what tuning chose, as flags that replay it."""

import json
import shlex
from collections.abc import Iterator, Sequence

import pandas as pd

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Cell, Column, Place, Table
from viewbench.reports.tables.methods import method_column, method_notes


def flags(method: str, tuned: str) -> str:
    """Values keep every digit, so that a replay trains the same model."""
    settings = json.loads(tuned or "{}").items()
    return " ".join(f"--set {shlex.quote(f'{method}.{key}={value}')}" for key, value in settings)


def training_recipes(comparison: Comparison) -> Iterator[Table]:
    if not (used := protocol.recipes(comparison.jobs)):
        return
    methods = [name for name in comparison.methods if any(name in each for each in used.values())]
    columns = [
        Column.of(protocol.RECIPE[key].capitalize(), [", ".join(each.get(name, [])) for name in methods])
        for key, each in used.items()
    ]
    yield Table(
        comparison.setup.name("recipes"),
        "Training recipes",
        "A blank is a setting that the method lacks or that tuning chose. "
        + protocol.conditions(comparison.setup, comparison.jobs),
        [method_column(comparison, methods), *columns],
        method_notes(comparison, methods),
        "appendix",
    )


def tuned_settings(comparison: Comparison) -> Iterator[Table]:
    jobs = comparison.jobs[~comparison.jobs.tuned.fillna("").isin(["", "{}"])]
    for dataset, tuned in jobs.sort_values("method", kind="stable").groupby("dataset"):
        first, title = tuned.drop_duplicates("method"), f"Tuned settings on {dataset}"
        yield _table(comparison, first, ("tuned", dataset), f"{title}, first split", "appendix")
        if len(tuned) > len(first):
            yield _table(comparison, tuned, ("tuned_all", dataset), f"{title}, every split", "screen")


def _table(
    comparison: Comparison, jobs: pd.DataFrame, name: Sequence[str], title: str, place: Place
) -> Table:
    columns = [
        method_column(comparison, jobs.method),
        *(Column(part.title(), [Cell(str(n), n) for n in jobs[part]]) for part in ("seed", "fold")),
        Column.of("Flags that replay them", list(map(flags, jobs.method, jobs.tuned)), "code"),
    ]
    caption = (
        "Use the flags in place of --tune. Each split was tuned on its own training rows, which hold the "
        "test rows of other splits, so score a replay on its own split only. "
        + protocol.conditions(comparison.setup, comparison.jobs)
    )
    return Table(
        comparison.setup.name(*name),
        title,
        caption,
        columns,
        method_notes(comparison, set(jobs.method)),
        place,
    )
