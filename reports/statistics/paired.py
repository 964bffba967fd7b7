"""Whether two methods differ on one dataset, judged on the test rows that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit  # scipy.stats takes three times as long to import

ALPHA = 0.05
MIN_SPLITS = 3
RESAMPLES = 9_999
TIE_DIGITS = 10  # means that agree this far differ only by the order of summation


@dataclass(frozen=True)
class Difference:
    """A mean difference of accuracies, its 95 % interval, and the two-sided p-value of "none"."""

    mean: float
    low: float
    high: float
    p: float


def corrected_t_test(differences: ArrayLike, train_rows: float, test_rows: float) -> Difference:
    """Nadeau and Bengio's resampled t-test on one difference per split. It allows for splits that overlap."""
    values = np.asarray(differences, dtype=float)
    mean, freedom = float(values.mean()), len(values) - 1
    variance = values.var(ddof=1)
    if np.ptp(values).round(TIE_DIGITS) == 0:
        # Small test sets repeat a difference by chance, which would make one row's lead certain.
        # Take the least variance that a difference of this size can have over that many rows.
        variance = abs(mean) * (1 - abs(mean)) / test_rows
    error = float(np.sqrt(variance * (1 / len(values) + test_rows / train_rows)))
    margin = error * float(stdtrit(freedom, 1 - ALPHA / 2))
    p = 2 * stdtr(freedom, -abs(mean) / error) if error else mean == 0
    return Difference(mean, mean - margin, mean + margin, float(p))


def bootstrap_test(differences: ArrayLike) -> Difference:
    """The percentile bootstrap on one difference per test row."""
    # Rows take few distinct values, so drawing how often each occurs resamples them at a fixed cost.
    values, counts = np.unique(np.asarray(differences, dtype=float), return_counts=True)
    rows = counts.sum()
    draws = np.random.default_rng(0).multinomial(rows, counts / rows, size=RESAMPLES)
    means = (draws @ values / rows).round(TIE_DIGITS)
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    tail = (min((means <= 0).sum(), (means >= 0).sum()) + 1) / (RESAMPLES + 1)
    return Difference(float(counts @ values / rows), float(low), float(high), min(1.0, float(2 * tail)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
