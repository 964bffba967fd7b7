"""The answer in a few sentences: what leads, by how much, whether that is significant, and at what cost."""

import math
from collections.abc import Iterator

from viewbench.reports.comparison import Comparison
from viewbench.reports.statistics import ranks
from viewbench.reports.statistics.paired import ALPHA, MIN_SPLITS
from viewbench.reports.tables.methods import on_common_datasets
from viewbench.reports.tables.robustness import by_fault
from viewbench.reports.tables.scores import ACCURACY, LATENCY, PARAMS
from viewbench.reports.words import count, listing, p_clause


def answer(comparison: Comparison) -> list[str]:
    """The first sentence is the headline."""
    if comparison.complete.shape[1] > 1:
        lead = _across_datasets(comparison)
    elif len(comparison.complete.columns) == 1:
        lead = _on_one_dataset(comparison, comparison.complete.columns[0])
    else:
        lead = _unranked(comparison)
    return [*lead, *_robustness(comparison), *_failures(comparison)]


def _on_one_dataset(comparison: Comparison, dataset: str) -> Iterator[str]:
    contest, titles = comparison.contests[dataset], comparison.titles
    (best, top), (second, next_best), *_ = contest.accuracy.items()
    if top == next_best:
        level = [titles[name] for name, accuracy in contest.accuracy.items() if accuracy == top]
        yield f"{listing(level, most=4)} share the lead on {dataset}, with {ACCURACY.text(top)} % accuracy."
    else:
        yield f"{titles[best]} leads on {dataset}, with {ACCURACY.text(top)} % accuracy."
        lead = f"It is {ACCURACY.text(top - next_best)} points ahead of {titles[second]}"
        if gap := contest.gaps.get(second):
            yield f"{lead}, which is {'' if gap.p < ALPHA else 'not '}significant ({p_clause(gap.p)})."
        else:
            yield f"{lead}, but there are too few splits to tell whether that is chance ({MIN_SPLITS} are needed)."
    yield from _cost(comparison, best, [dataset])
    if (cheapest := comparison.cheapest(dataset)) != best:
        yield (
            f"The cheapest method that cannot be told from it is {titles[cheapest]}, with "
            f"{ACCURACY.text(contest.accuracy[cheapest])} % at "
            f"{LATENCY.text(comparison.costs.latency_ms[cheapest, dataset])} ms a row."
        )


def _across_datasets(comparison: Comparison) -> Iterator[str]:
    accuracy, titles = comparison.complete, comparison.titles
    methods, datasets = accuracy.shape
    (best, rank), (second, next_rank), *_ = comparison.ranks.items()
    if rank == next_rank:
        level = [titles[name] for name, own in comparison.ranks.items() if own == rank]
        yield f"{listing(level, most=4)} share the best average rank, {rank:.2f}, on {datasets} datasets."
    else:
        yield f"{titles[best]} leads, with an average rank of {rank:.2f} on {datasets} datasets."
    means = accuracy.mean(axis=1)
    yield (
        f"Mean accuracy is {ACCURACY.text(means[best])} % for {titles[best]} and {ACCURACY.text(means[second])} % "
        f"for {titles[second]} (rank {next_rank:.2f})."
    )
    if datasets < ranks.datasets_needed(methods):
        yield "There are too few datasets to tell whether that holds in general."
    else:
        p = ranks.wilcoxon(accuracy, best)[second]
        yield f"Across datasets, that difference is {'' if p < ALPHA else 'not '}significant ({p_clause(p)})."
    contests = [comparison.contests[dataset] for dataset in accuracy]
    if any(contest.gaps for contest in contests):
        wins = [contest for contest in contests if contest.best == best]
        clear = sum(not contest.tied and not contest.untested for contest in wins)
        first = sum(contest.accuracy[best] == contest.accuracy[contest.best] for contest in contests)
        yield f"{titles[best]} is first on {first} of them, and significantly ahead of all others on {clear or 'none'}."
    else:
        yield f"There are too few splits to tell methods apart on any of them ({MIN_SPLITS} are needed)."
    yield from _cost(comparison, best, list(accuracy))
    if unranked := [titles[name] for name in comparison.methods if name not in comparison.ranks]:
        yield f"Not ranked, for lack of a result on every dataset: {listing(unranked, most=5)}."


def _unranked(comparison: Comparison) -> Iterator[str]:
    if not comparison.contests:
        yield "No method has a result in the main comparison."
        return
    entrants = [comparison.titles[name] for name in comparison.accuracy.index]
    yield (
        f"Only {entrants[0]} has results."
        if len(entrants) == 1
        else "No two methods finished on every dataset."
    )
    scores = [
        f"{ACCURACY.text(contest.accuracy[contest.best])} % on {dataset} ({comparison.titles[contest.best]})"
        for dataset, contest in comparison.contests.items()
    ]
    yield f"The best accuracy is {listing(scores)}."


def _cost(comparison: Comparison, method: str, datasets: list[str]) -> Iterator[str]:
    params, latency = comparison.costs.loc[method].loc[datasets].mean()
    if not math.isnan(latency):
        yield (
            f"{comparison.titles[method]} has {PARAMS.text(params)} parameters and takes {LATENCY.text(latency)} ms "
            f"for one row{', on average' * (len(datasets) > 1)}."
        )


def _robustness(comparison: Comparison) -> Iterator[str]:
    jobs = on_common_datasets(comparison, comparison.stressed)
    jobs = jobs[~jobs.method.isin(jobs.method[jobs.status != "ok"])]
    if jobs.empty:
        return
    by_job = by_fault(comparison, jobs, ACCURACY).mean(axis=1, skipna=False)
    means = by_job.groupby([jobs.method, jobs.dataset]).mean().unstack().mean(axis=1, skipna=False).dropna()
    if len(means) > 1:
        yield (
            f"On corrupted rows {comparison.titles[means.idxmax()]} does best, with a mean of "
            f"{ACCURACY.text(means.max())} % over the faults."
        )


def _failures(comparison: Comparison) -> Iterator[str]:
    if failed := sum((jobs.status != "ok").sum() for jobs in (comparison.jobs, comparison.studies)):
        yield f"{count(failed, 'job')} failed; the tables say which and why."
