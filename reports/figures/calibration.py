"""Whether confidence can be trusted: reliability diagrams, and accuracy against coverage."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import GREY, Drawing, look, panels

Array = NDArray[Any]

SPLITS = 5
BINS = 10
COVERAGES = np.linspace(0.1, 1, 19)


def reliability(confidence: Array, correct: Array) -> tuple[Array, Array]:
    """Mean confidence and accuracy in bins of equal size, which leaves no bin to a few noisy rows."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), min(BINS, len(correct)))
    expected = _share_ties(confidence, correct)
    return np.array([confidence[rows].mean() for rows in bins]), np.array(
        [expected[rows].mean() for rows in bins]
    )


def accuracy_at_coverage(uncertainty: Array, correct: Array) -> Array:
    """The accuracy on each share in `COVERAGES` of the rows, the most certain first."""
    ordered = _share_ties(uncertainty, correct)[np.argsort(uncertainty)]
    kept = np.maximum(1, np.rint(COVERAGES * len(ordered)).astype(int))
    return ordered.cumsum()[kept - 1] / kept


def calibration_curves(comparison: Comparison, methods: list[str]) -> Iterator[Drawing]:
    @cache
    def predictions(dataset: str) -> dict[int, Array]:
        """Series -> (3, rows): confidence, uncertainty and correctness."""
        pooled = {
            series: [_outcomes(arrays) for arrays in islice(comparison.arrays(name, dataset), SPLITS)]
            for series, name in enumerate(methods)
        }
        return {series: np.hstack(splits) for series, splits in pooled.items() if splits}

    def draw_reliability(ax: Axes, dataset: str) -> None:
        ax.axline((1, 1), slope=1, color=GREY, linewidth=0.7)
        for series, (confidence, _, correct) in predictions(dataset).items():
            ax.plot(*reliability(confidence, correct), **look(series))

    def draw_coverage(ax: Axes, dataset: str) -> None:
        for series, (_, uncertainty, correct) in predictions(dataset).items():
            ax.plot(
                100 * COVERAGES, 100 * accuracy_at_coverage(uncertainty, correct), **look(series), markevery=3
            )

    by_dataset = partial(
        panels, over=list(comparison.contests), series=[comparison.titles[name] for name in methods]
    )
    pooling = f"Test rows of up to {SPLITS} runs are pooled."
    caption = f"Each point is a tenth of the rows. Below the diagonal, a method is overconfident. {pooling}"
    labels = "Confidence", "Accuracy"
    yield from by_dataset(["reliability"], "Reliability", caption, draw=draw_reliability, axis_labels=labels)
    caption = f"Accuracy on the rows that remain when the most uncertain are refused. {pooling}"
    labels = "Rows answered (%)", "Accuracy (%)"
    title = "Accuracy against coverage"
    yield from by_dataset(["coverage"], title, caption, draw=draw_coverage, axis_labels=labels)


def _outcomes(arrays: Any) -> Array:
    probs = arrays["probs"]
    return np.stack([probs.max(1), arrays["uncertainty"], probs.argmax(1) == arrays["labels"]])


def _share_ties(scores: Array, correct: Array) -> Array:
    """Rows with one score share their accuracy, or their order in the file would shape the curve."""
    _, group = np.unique(scores, return_inverse=True)
    return (np.bincount(group, correct) / np.bincount(group))[group]
