"""Who is best on one dataset, and who cannot be told from the best."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from viewbench.reports.statistics.paired import (
    ALPHA,
    MIN_SPLITS,
    TIE_DIGITS,
    Difference,
    bootstrap_test,
    corrected_t_test,
    holm,
)

SINGLE_SPLITS = ("time", "given")
"""Schemes whose seeds share their test rows, and so vary only the training."""


@dataclass(frozen=True)
class Contest:
    accuracy: dict[str, float]  # best first; only entrants with no failed job
    gaps: dict[str, Difference]  # entrant minus best, with Holm's p; only where there is enough to test

    @property
    def best(self) -> str:
        return next(iter(self.accuracy))

    @property
    def tied(self) -> list[str]:
        return [name for name, gap in self.gaps.items() if gap.p >= ALPHA]

    @property
    def is_clear(self) -> bool:
        """Whether the best is significantly ahead of every other, on the splits that both ran."""
        return not (self.tied or self.untested) and all(gap.mean < 0 for gap in self.gaps.values())

    @property
    def untested(self) -> list[str]:
        return [name for name in self.accuracy if name != self.best and name not in self.gaps]


def contests(jobs: pd.DataFrame, by: str, arrays: Callable[[str], Mapping[str, Any]]) -> dict[str, Contest]:
    """One contest per dataset between the values of column `by`, paired on their common seeds and folds."""
    finished = jobs[jobs.status.eq("ok").groupby([jobs.dataset, jobs[by]]).transform("all").astype(bool)]
    return {name: _contest(group, by, arrays) for name, group in finished.groupby("dataset")}


def _contest(jobs: pd.DataFrame, by: str, arrays: Callable[[str], Mapping[str, Any]]) -> Contest:
    splits: dict[str, dict[tuple[int, int], Any]] = {}
    for job in jobs.itertuples():
        splits.setdefault(getattr(job, by), {})[job.seed, job.fold] = job
    means = jobs.groupby(by).accuracy.mean().round(TIE_DIGITS).sort_values(ascending=False, kind="stable")
    best, *others = means.index

    @cache
    def correct(key: str) -> pd.Series:
        stored = arrays(key)
        return pd.Series(stored["probs"].argmax(1) == stored["labels"], index=stored["rows"], dtype=float)

    gaps = {}
    for name in others:
        pairs = [(job, splits[best][split]) for split, job in splits[name].items() if split in splits[best]]
        if pairs and pairs[0][0].split in SINGLE_SPLITS:
            by_row = pd.concat([correct(job.key) - correct(rival.key) for job, rival in pairs])
            gaps[name] = bootstrap_test(by_row.groupby(level=0).mean())
        elif len(pairs) >= MIN_SPLITS:
            gaps[name] = corrected_t_test(
                [job.accuracy - rival.accuracy for job, rival in pairs],
                train_rows=sum(job.train_rows for job, _ in pairs) / len(pairs),
                test_rows=sum(job.test_rows for job, _ in pairs) / len(pairs),
            )
    adjusted = holm([gap.p for gap in gaps.values()])
    return Contest(
        means.to_dict(), {name: replace(gaps[name], p=p) for name, p in zip(gaps, adjusted, strict=True)}
    )
