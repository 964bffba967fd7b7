"""Ablations and sensitivity sweeps: one method's variants against datasets."""

from collections.abc import Iterator, Mapping

import pandas as pd

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Column, Place, Table
from viewbench.reports.statistics.contest import Contest, contests
from viewbench.reports.tables.methods import reason_notes
from viewbench.reports.tables.scores import ACCURACY, F1, NOT_RUN, Metric, score_column, summarise
from viewbench.reports.tables.ties import contest_notes, tied_rows


def studies(comparison: Comparison) -> Iterator[Table]:
    for (method, study), jobs in comparison.ablations.items():
        tests = contests(jobs, "variant", comparison.results.arrays)
        title = f"{comparison.titles[method]}, {study}"
        yield _table(comparison, jobs, "ablation", title, ACCURACY, tests, "body")
        yield _table(comparison, jobs, "ablation", title, F1, {}, "body")
    for (method, setting), jobs in comparison.sweeps.groupby(["method", "study"]):
        jobs = jobs.sort_values("value")
        labelled = jobs.assign(variant=[f"{setting} = {value:g}" for value in jobs.value])
        title = f"{comparison.titles[method]}, sensitivity to {setting}"
        yield _table(comparison, labelled, "sweep", title, ACCURACY, {}, "appendix")


def _table(
    comparison: Comparison,
    jobs: pd.DataFrame,
    kind: str,
    title: str,
    metric: Metric,
    tests: Mapping[str, Contest],
    place: Place,
) -> Table:
    setup, variants = comparison.setup, list(jobs.variant.unique())
    scores = summarise(jobs, jobs[metric.column], ["variant", "dataset"])
    columns = [Column.of("Variant", variants)]
    for dataset in sorted(set(jobs.dataset)):
        entries = [scores.get((variant, dataset), NOT_RUN) for variant in variants]
        columns.append(score_column(dataset, entries, metric, tied_rows(tests.get(dataset), variants)))
    failed = jobs.loc[jobs.status != "ok", ["variant", "dataset", "error"]].itertuples(index=False)
    notes = [*contest_notes(setup, tests, str), *reason_notes("Failed", failed)]
    name = setup.name(kind, jobs.method.iloc[0], jobs.study.iloc[0], metric.column)
    return Table(name, f"{title}: {metric.title}", protocol.caption(setup, jobs), columns, notes, place)
