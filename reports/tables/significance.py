"""The tests behind the leaderboard's marks, and the choice that they leave on each dataset."""

from collections.abc import Iterator

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import TIED, Cell, Column, Table
from viewbench.reports.statistics import ranks
from viewbench.reports.statistics.paired import Difference
from viewbench.reports.tables.leaderboard import RANK
from viewbench.reports.tables.methods import method_column, method_notes
from viewbench.reports.tables.scores import ACCURACY, LATENCY, Metric, Score
from viewbench.reports.tables.ties import contest_notes
from viewbench.reports.words import listing, p_clause, p_value, signed


def choices(comparison: Comparison) -> Iterator[Table]:
    """On each dataset where there is enough to test: the best, and the cheapest that may be as good."""
    contests = {name: contest for name, contest in comparison.contests.items() if contest.gaps}
    if not contests:
        return
    best = [contest.best for contest in contests.values()]
    cheapest = list(map(comparison.cheapest, contests))
    columns = [Column.of("Dataset", list(contests))]
    for header, methods in (("Best", best), ("Cheapest ≈ best", cheapest)):
        cells = list(zip(methods, contests, strict=True))
        columns += [
            method_column(comparison, methods, header),
            _numbers(ACCURACY, [comparison.accuracy.loc[cell] for cell in cells]),
            _numbers(LATENCY, [comparison.costs.latency_ms[cell] for cell in cells]),
        ]
    gaps = [contest.gaps.get(method) for contest, method in zip(contests.values(), cheapest, strict=True)]
    columns.append(Column("Gap, 95 % interval", [_interval(gap) if gap else Cell("") for gap in gaps]))
    caption = (
        "The cheapest has the lowest latency among the best and the methods that cannot be told from it even "
        "before Holm's correction. The interval, in points, says how much worse it may still be. "
        f"{protocol.conditions(comparison.setup, comparison.jobs)}"
    )
    notes = method_notes(comparison, {*best, *cheapest})
    yield Table(comparison.setup.name("choice"), "What to choose", caption, columns, notes)


def within_datasets(comparison: Comparison) -> Iterator[Table]:
    setup = comparison.setup
    for dataset, contest in comparison.contests.items():
        if not contest.gaps:
            continue
        gaps, best = contest.gaps.values(), comparison.titles[contest.best]
        columns = [
            method_column(comparison, contest.gaps),
            Column("Gap", [Cell(signed(100 * gap.mean), gap.mean) for gap in gaps]),
            Column("95 % interval", [_interval(gap) for gap in gaps]),
            Column(
                "Holm p",
                [Cell(p_value(g.p), g.p, mark=TIED * (m in contest.tied)) for m, g in contest.gaps.items()],
            ),
        ]
        jobs = comparison.jobs[comparison.jobs.dataset == dataset]
        caption = (
            f"Each method's accuracy minus that of {best}, in points, on the splits that both ran. "
            f"Intervals are not corrected. {protocol.conditions(setup, jobs)}"
        )
        notes = [
            *contest_notes(setup, {dataset: contest}, comparison.titles.__getitem__),
            *method_notes(comparison, comparison.methods, [dataset]),
        ]
        yield Table(
            setup.name("tests", dataset),
            f"Against the best on {dataset}",
            caption,
            columns,
            notes,
            comparison.details,
        )


def across_datasets(comparison: Comparison) -> Iterator[Table]:
    accuracy = comparison.complete
    if accuracy.shape[1] < 2:
        return
    plugins = [name for name in comparison.ranks.index if comparison.results.methods[name].plugin]
    reference = [*plugins, *comparison.ranks.index][0]
    p_values = ranks.wilcoxon(accuracy, reference)
    gaps = accuracy.loc[comparison.ranks.index.drop(reference)] - accuracy.loc[reference]
    records = [f"{(row > 0).sum()} / {(row == 0).sum()} / {(row < 0).sum()}" for row in gaps.to_numpy()]
    columns = [
        method_column(comparison, gaps.index),
        _numbers(RANK, list(comparison.ranks[gaps.index])),
        Column("Mean gap", [Cell(signed(100 * gap), gap) for gap in gaps.mean(axis=1)]),
        Column("Wins / ties / losses", list(map(Cell, records, (gaps > 0).sum(axis=1)))),
        Column("Holm p", [Cell(p_value(p_values[name]), p_values[name]) for name in gaps.index]),
    ]
    title = comparison.titles[reference]
    caption = (
        f"Wilcoxon's signed-rank test of each method's mean accuracy against {title} (average rank "
        f"{comparison.ranks[reference]:.2f}), on {listing(accuracy.columns)}. Gaps are in points. "
        f"{protocol.conditions(comparison.setup, comparison.jobs)}"
    )
    notes = [*_verdicts(comparison), *method_notes(comparison, gaps.index)]
    yield Table(
        comparison.setup.name("wilcoxon"), f"Against {title}, across datasets", caption, columns, notes
    )


def _verdicts(comparison: Comparison) -> Iterator[str]:
    methods, datasets = comparison.complete.shape
    if datasets < (needed := ranks.datasets_needed(methods)):
        yield (
            f"Too few datasets to tell: with {methods} methods, this test cannot reach the 5 % level on "
            f"fewer than {needed}."
        )
    if test := ranks.friedman(comparison.complete):
        yield f"Friedman's test of equal ranks: χ² = {test.statistic:.2f}, {p_clause(test.p)}."
        yield f"Nemenyi's critical difference is {test.critical_difference:.2f} ranks."
    if comparison.unranked:
        yield f"Left out, for an incomplete row: {listing(comparison.unranked)}."


def _numbers(metric: Metric, values: list[float]) -> Column:
    return Column(metric.title, [Score(value).cell(metric) for value in values])


def _interval(gap: Difference) -> Cell:
    return Cell(f"{signed(100 * gap.low)} to {signed(100 * gap.high)}", gap.low)
