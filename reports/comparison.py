"""The results of one setup: all that may stand in one table."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from viewbench.reports.exhibits import Place
from viewbench.reports.results import SETUP, Results
from viewbench.reports.statistics.contest import Contest, contests
from viewbench.reports.words import slug


class Setup(NamedTuple):
    protocol: str
    split: str
    label_noise: str
    trials: int

    @property
    def title(self) -> str:
        noise = f", label noise {self.label_noise}" if self.label_noise else ""
        tuning = f", tuned with {self.trials} trials" if self.trials else ""
        return f"Protocol {self.protocol}, {self.split} split{noise}{tuning}"

    def name(self, *parts: str) -> str:
        """The file name of one of this setup's tables or figures."""
        tuning = f"tuned{self.trials}" if self.trials else ""
        own = filter(None, (self.protocol, self.split, self.label_noise, tuning))
        return slug(*(re.sub(r"\W", "_", each) for each in own), *parts)


@dataclass(frozen=True)
class Comparison:
    results: Results
    setup: Setup
    jobs: pd.DataFrame  # the main comparison
    studies: pd.DataFrame  # ablations and sweeps
    declined: dict[tuple[str, str], str]  # (method, dataset) -> reason

    @cached_property
    def datasets(self) -> list[str]:
        return sorted({*self.jobs.dataset, *(dataset for _, dataset in self.declined)})

    @cached_property
    def methods(self) -> list[str]:
        """Best first, and the unranked last."""
        names = {*self.jobs.method, *(method for method, _ in self.declined)}
        means = self.accuracy.mean(axis=1).to_dict()
        return sorted(
            names, key=lambda name: (self.ranks.get(name, len(names) + 1), -means.get(name, 0), name)
        )

    @cached_property
    def contests(self) -> dict[str, Contest]:
        return contests(self.jobs, "method", self.results.arrays)

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """Methods × datasets; NaN where a job failed or none ran."""
        return pd.DataFrame({dataset: contest.accuracy for dataset, contest in self.contests.items()})

    @cached_property
    def complete(self) -> pd.DataFrame:
        """What can be ranked: the complete rows of `accuracy`, on datasets that several methods tried."""
        tried = Counter(dataset for _, dataset in {*self.cells, *self.declined})
        rows = self.accuracy[[dataset for dataset in self.accuracy if tried[dataset] > 1]].dropna()
        return rows if len(rows) > 1 and not rows.empty else pd.DataFrame()

    @cached_property
    def ranks(self) -> pd.Series:
        """Average ranks, best first. Tied methods share the mean of their places."""
        return self.complete.rank(ascending=False).mean(axis=1).sort_values(kind="stable")

    @property
    def unranked(self) -> list[str]:
        """The titles of the methods that lack a result on some dataset."""
        return [self.titles[name] for name in self.methods if name not in self.ranks]

    @cached_property
    def cells(self) -> dict[tuple[str, str], list[str]]:
        """(method, dataset) -> the keys of its finished jobs, by seed and fold."""
        cells: dict[tuple[str, str], list[str]] = {}
        for job in self.jobs[["method", "dataset", "key", "status"]].itertuples():
            keys = cells.setdefault((job.method, job.dataset), [])
            if job.status == "ok":
                keys.append(job.key)
        return cells

    @cached_property
    def robustness(self) -> pd.DataFrame:
        return self.results.robustness[self.results.robustness.key.isin(self.jobs.key)]

    @cached_property
    def faults(self) -> pd.DataFrame:
        """The rows of `robustness` that corrupt something."""
        return self.robustness[~self.robustness.fault.isin(["clean", "without_view"])]

    @cached_property
    def stressed(self) -> pd.DataFrame:
        """The jobs that were stressed, and those on the same datasets that failed before they could be."""
        jobs, rows = self.jobs, self.robustness
        jobs = jobs.assign(status=jobs.status.mask(jobs.key.isin(self.failed_under_stress), "failed"))
        return jobs[jobs.key.isin(rows.key) | (jobs.dataset.isin(rows.dataset) & jobs.status.ne("ok"))]

    @cached_property
    def failed_under_stress(self) -> set[str]:
        """The keys of the jobs that trained well, but whose stress tests failed."""
        return set(self.robustness.key[self.robustness.accuracy.isna()])

    @cached_property
    def failed(self) -> dict[tuple[str, str], str]:
        """(method, dataset) -> the error of one of its failed jobs."""
        return {
            (job.method, job.dataset): job.error for job in self.jobs[self.jobs.status != "ok"].itertuples()
        }

    @cached_property
    def costs(self) -> pd.DataFrame:
        """The mean `params` and `latency_ms` of each (method, dataset)."""
        return self.jobs.groupby(["method", "dataset"])[["params", "latency_ms"]].mean()

    @cached_property
    def ablations(self) -> dict[tuple[str, str], pd.DataFrame]:
        """(method, study) -> jobs. A study that lacks the unchanged method borrows its main jobs."""
        studies = dict(list(self.studies[self.studies.value.isna()].groupby(["method", "study"])))
        for (method, study), jobs in studies.items():
            main = self.jobs[self.jobs.method.eq(method) & self.jobs.dataset.isin(jobs.dataset)]
            if not main.settings.isin(jobs.settings).any():
                studies[method, study] = pd.concat([main.assign(study=study, variant="(unchanged)"), jobs])
        return studies

    @property
    def sweeps(self) -> pd.DataFrame:
        return self.studies[self.studies.value.notna()]

    @property
    def details(self) -> Place:
        """Where the tables that come once per dataset stand: in full view only while they are few."""
        return "body" if len(self.datasets) <= 2 else "appendix"

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each method's title, with its name where another method has the same title."""
        titles = {name: card.title or name for name, card in self.results.methods.items()}
        uses = Counter(titles.values())
        return {name: title if uses[title] == 1 else f"{title} ({name})" for name, title in titles.items()}

    def cheapest(self, dataset: str) -> str:
        """The quickest among the best method and those that may be as good; then the smallest."""
        contest = self.contests[dataset]
        # Holm's correction guards against false claims, and so lets through methods that are plainly worse.
        close = [name for name, gap in contest.gaps.items() if gap.high >= 0]
        costs = self.costs.xs(dataset, level="dataset").loc[[contest.best, *close]]
        return costs.sort_values(["latency_ms", "params"]).index[0]

    def arrays(self, method: str, dataset: str) -> Iterator[Mapping[str, Any]]:
        """The arrays of a cell's jobs, read as they are needed. A cell with a failed job has none."""
        if dataset in self.contests and method in self.contests[dataset].accuracy:
            yield from map(self.results.arrays, self.cells[method, dataset])


def comparisons(results: Results) -> list[Comparison]:
    """One per setup, the largest first."""
    jobs = dict(
        list(results.jobs.sort_values(["seed", "fold"], kind="stable", ignore_index=True).groupby(SETUP))
    )
    declined: dict[tuple[Any, ...], dict[tuple[str, str], str]] = {}
    for row in results.declined.to_dict("records"):
        reasons = declined.setdefault(tuple(row[column] for column in SETUP), {})
        reasons[row["method"], row["dataset"]] = row["reason"]
    found = []
    for setup in sorted({*jobs, *declined}):
        own = jobs.get(setup, results.jobs.iloc[:0])
        main = own.study == ""
        found.append(Comparison(results, Setup(*setup), own[main], own[~main], declined.get(setup, {})))
    return sorted(found, key=lambda comparison: -len(comparison.cells))
