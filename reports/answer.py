"""The answer in a few sentences: what leads, by how much, whether that is significant, and at what cost."""

import math
from collections.abc import Iterator

from viewbench.reports.comparison import Comparison
from viewbench.reports.statistics import ranks
from viewbench.reports.statistics.paired import ALPHA, MIN_SPLITS
from viewbench.reports.tables.robustness import by_fault, fully_stressed
from viewbench.reports.tables.scores import ACCURACY, LATENCY, PARAMS
from viewbench.reports.words import count, listing, p_clause, signed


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
    yield f"{_who_leads(comparison)} on {dataset}, with {ACCURACY.text(top)} % accuracy."
    if top > next_best:
        lead = f"It is {ACCURACY.text(top - next_best)} points ahead of {titles[second]}"
        gap = contest.gaps.get(second)
        if gap and not math.isclose(-gap.mean, top - next_best, abs_tol=5e-5):
            margin = signed(-100 * gap.mean)
            yield f"{lead}. On the splits that both ran its lead is {margin}, which is {_verdict(gap.p)}."
        elif gap:
            yield f"{lead}, which is {_verdict(gap.p)}."
        else:
            yield f"{lead}, but there are too few splits to tell if that is chance ({MIN_SPLITS} are needed)."
    yield from _cost(comparison, best, [dataset])
    if (cheapest := comparison.cheapest(dataset)) != best:
        latency = comparison.costs.latency_ms[cheapest, dataset]
        speed = "" if math.isnan(latency) else f" at {LATENCY.text(latency)} ms a row"
        yield (
            f"The cheapest method that cannot be told from it is {titles[cheapest]}, with "
            f"{ACCURACY.text(contest.accuracy[cheapest])} %{speed}."
        )


def _across_datasets(comparison: Comparison) -> Iterator[str]:
    accuracy, titles = comparison.complete, comparison.titles
    methods, datasets = accuracy.shape
    (best, rank), (second, next_rank), *_ = comparison.ranks.items()
    yield f"{_who_leads(comparison)} on {datasets} datasets, with an average rank of {rank:.2f}."
    means = accuracy.mean(axis=1).map(ACCURACY.text)
    yield (
        f"Mean accuracy is {means[best]} % for {titles[best]} and {means[second]} % for {titles[second]} "
        f"(rank {next_rank:.2f})."
    )
    if datasets < ranks.datasets_needed(methods):
        yield "There are too few datasets to tell whether that holds in general."
    else:
        yield f"Across datasets, that difference is {_verdict(ranks.wilcoxon(accuracy, best)[second])}."
    contests = [comparison.contests[dataset] for dataset in accuracy]
    if any(contest.gaps for contest in contests):
        first = sum(contest.accuracy[best] == contest.accuracy[contest.best] for contest in contests)
        clear = sum(contest.best == best and contest.is_clear for contest in contests)
        yield (
            f"{titles[best]} is first on {first or 'none'} of them, and significantly ahead of all others "
            f"on {clear or 'none'}."
        )
    else:
        yield f"There are too few splits to tell methods apart on any of them ({MIN_SPLITS} are needed)."
    yield from _cost(comparison, best, list(accuracy))
    if comparison.unranked:
        yield f"Not ranked, for lack of a result on every dataset: {listing(comparison.unranked, most=5)}."


def _who_leads(comparison: Comparison) -> str:
    leaders = comparison.ranks.index[comparison.ranks == comparison.ranks.min()]
    names = listing((comparison.titles[name] for name in leaders), most=4)
    return f"{names} leads" if len(leaders) == 1 else f"{names} share the lead"


def _verdict(p: float) -> str:
    return f"{'significant' if p < ALPHA else 'not significant'} ({p_clause(p)})"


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
            f"{comparison.titles[method]} has {PARAMS.text(params)} parameters and takes "
            f"{LATENCY.text(latency)} ms for one row{', on average' if len(datasets) > 1 else ''}."
        )


def _robustness(comparison: Comparison) -> Iterator[str]:
    jobs = fully_stressed(comparison)
    if jobs.empty:
        return
    by_job = by_fault(comparison, jobs, ACCURACY).mean(axis=1, skipna=False)
    means = by_job.groupby([jobs.method, jobs.dataset]).mean().unstack().mean(axis=1, skipna=False).dropna()
    if len(means) > 1:
        yield (
            f"On corrupted rows {comparison.titles[means.idxmax()]} has the highest mean accuracy, "
            f"{ACCURACY.text(means.max())} %."
        )


def _failures(comparison: Comparison) -> Iterator[str]:
    if failed := sum((jobs.status != "ok").sum() for jobs in (comparison.jobs, comparison.studies)):
        yield f"{count(failed, 'job')} failed; the tables say which and why."
    if comparison.failed_under_stress:
        yield f"The stress tests of {count(len(comparison.failed_under_stress), 'job')} failed."
