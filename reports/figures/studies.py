"""Ablations and sensitivity curves."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import COLOURS, Drawing, label, look, panels

MOST_WITH_ERROR_BARS = 3


def ablation_points(comparison: Comparison) -> Iterator[Drawing]:
    for (method, study), jobs in comparison.ablations.items():
        yield from panels(
            ["ablation", method, study],
            f"{comparison.titles[method]}, {study}",
            f"A variant with a failed job has no point. {protocol.caption(comparison.setup, jobs)}",
            over=sorted(set(jobs.dataset)),
            draw=partial(_draw_ablation, jobs),
            axis_labels=("Accuracy (%)", ""),
            place="appendix",
        )


def sensitivity_curves(comparison: Comparison) -> Iterator[Drawing]:
    for method, jobs in comparison.sweeps.groupby("method"):
        datasets = sorted(set(jobs.dataset))
        centred = (
            len(datasets) > MOST_WITH_ERROR_BARS
        )  # or the gaps between datasets would flatten every curve
        describe = protocol.conditions if centred else protocol.caption
        yield from panels(
            ["sensitivity", method],
            f"Sensitivity of {comparison.titles[method]}",
            f"One setting varies at a time; a value with a failed job has no point. "
            f"{describe(comparison.setup, jobs)}",
            over=list(jobs.study.unique()),
            draw=partial(_draw_sweep, jobs, datasets, centred),
            axis_labels=("Value", "Accuracy − curve's mean (points)" if centred else "Accuracy (%)"),
            series=datasets,
        )


def _accuracy(jobs: pd.DataFrame, by: str) -> tuple[pd.Series, pd.Series]:
    """Mean and spread in per cent. The mean is NaN wherever a job failed."""
    groups = (100 * jobs.accuracy).groupby(jobs[by], sort=False)
    return groups.mean().where(groups.count() == groups.size()), groups.std().fillna(0)


def _draw_ablation(jobs: pd.DataFrame, ax: Axes, dataset: str) -> None:
    mean, spread = _accuracy(jobs[jobs.dataset == dataset], "variant")
    ax.errorbar(mean, range(len(mean)), xerr=spread, fmt="o", color=COLOURS[0], linewidth=0.8)
    ax.set_yticks(range(len(mean)), [label(variant, 14) for variant in mean.index])
    ax.set_ylim(len(mean) - 0.5, -0.5)


def _draw_sweep(jobs: pd.DataFrame, datasets: list[str], centred: bool, ax: Axes, setting: str) -> None:
    jobs = jobs[jobs.study == setting].sort_values("value")
    values = list(jobs.value.unique())  # evenly spaced, as grids are often geometric and may hold zero
    for dataset, own in jobs.groupby("dataset"):
        mean, spread = _accuracy(own, "value")
        places, style = [values.index(value) for value in mean.index], look(datasets.index(dataset))
        if centred:
            ax.plot(places, mean - mean.mean(), **style)
        else:
            ax.errorbar(places, mean, spread, elinewidth=0.6, **style)
    ax.set_xticks(range(len(values)), [f"{value:g}" for value in values])
