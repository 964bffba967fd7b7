"""Whether methods differ across datasets, after Demšar (2006).

`accuracy` is always methods × datasets, with no gap.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from viewbench.reports.statistics.paired import ALPHA, TIE_DIGITS, holm


@dataclass(frozen=True)
class Friedman:
    statistic: float
    p: float
    critical_difference: float  # Nemenyi's: average ranks further apart than this differ


def friedman(accuracy: pd.DataFrame) -> Friedman | None:
    """None with fewer than three methods or two datasets."""
    methods, datasets = accuracy.shape
    if methods < 3 or datasets < 2:
        return None
    all_tied = accuracy.nunique().eq(1).all()
    statistic, p = (0, 1) if all_tied else stats.friedmanchisquare(*accuracy.to_numpy())
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    return Friedman(float(statistic), float(p), q * math.sqrt(methods * (methods + 1) / (6 * datasets)))


def wilcoxon(accuracy: pd.DataFrame, reference: str) -> dict[str, float]:
    """The Holm-adjusted p-value of each other method's signed-rank test against `reference`."""
    differences = (accuracy.drop(index=reference) - accuracy.loc[reference]).round(TIE_DIGITS)
    p_values = [signed_rank_test(row) for row in differences.to_numpy()]
    return dict(zip(differences.index, holm(p_values), strict=True))


def signed_rank_test(differences: NDArray[np.float64]) -> float:
    """The exact two-sided p, without zeros. `stats.wilcoxon` agrees, but is very slow where ranks tie."""
    differences = differences[differences != 0]
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)  # doubled, so that shared ranks are whole
    chances = np.ones(1)  # of each sum of the positive ranks, when signs fall at random
    for rank in ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))


def datasets_needed(methods: int) -> int:
    """The fewest datasets on which `wilcoxon` can reject: its smallest p on n of them is 2 / 2ⁿ."""
    return math.floor(math.log2(2 * (methods - 1) / ALPHA)) + 1


def cliques(ranks: pd.Series, critical_difference: float) -> list[tuple[float, float]]:
    """The first and last rank of each longest run of methods that Nemenyi's test cannot tell apart."""
    first_by_last: dict[float, float] = {}
    for first in ranks.sort_values():
        last = ranks[ranks <= first + critical_difference].max()
        if ranks.between(first, last).sum() > 1:
            first_by_last.setdefault(last, first)
    return [(first, last) for last, first in first_by_last.items()]
