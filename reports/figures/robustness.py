"""Accuracy as a fault grows, and the uncertainty of clean against corrupted rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import GREY, Drawing, log_axis, look, panels
from viewbench.reports.figures.selection import showcases
from viewbench.reports.tables.robustness import fully_stressed
from viewbench.reports.words import listing

BINS = 14
CROWDED = 0.1  # a median uncertainty this near zero calls for a logarithmic axis


def degradation(comparison: Comparison, methods: list[str]) -> Iterator[Drawing]:
    jobs = fully_stressed(comparison)
    jobs = jobs[jobs.method.isin(methods)]
    rows = comparison.faults[comparison.faults.key.isin(jobs.key)]
    if rows.empty:
        return
    clean = jobs.groupby(["method", "dataset"]).accuracy.mean().unstack().mean(axis=1, skipna=False).dropna()
    cells = rows.groupby(["fault", "method", "severity", "dataset"]).accuracy.mean()
    means = cells.unstack().mean(axis=1, skipna=False)

    def draw(ax: Axes, fault: str) -> None:
        curves = means[fault].unstack()  # methods × severities
        for method in clean.index.intersection(curves.index):
            ax.plot(100 * np.array([clean[method], *curves.loc[method]]), **look(methods.index(method)))
        ax.set_xticks(range(curves.shape[1] + 1), ["clean", *(f"{severity:g}" for severity in curves)])

    yield from panels(
        ["degradation"],
        "Degradation under each fault",
        f"Means on {listing(sorted(set(jobs.dataset)))}, with no retraining.",
        over=list(rows.fault.unique()),
        draw=draw,
        axis_labels=("Severity", "Accuracy (%)"),
        series=[comparison.titles[method] if method in clean else "" for method in methods],
    )


def densities(comparison: Comparison, methods: list[str]) -> Iterator[Drawing]:
    """One figure, on the first dataset that the first stressed method would be shown on."""
    stressed = set(zip(comparison.stressed.method, comparison.stressed.dataset, strict=True))
    dataset = next((d for m in methods for d in showcases(comparison, m) if (m, d) in stressed), "")
    first = {comparison.titles[method]: next(comparison.arrays(method, dataset), {}) for method in methods}
    keys = sorted({key for arrays in first.values() for key in arrays if key.startswith("stress/")})

    def draw(ax: Axes, title: str) -> None:
        arrays = first[title]
        hit = {series: arrays[key] for series, key in enumerate(keys) if len(arrays.get(key, ()))}
        _draw_densities(ax, arrays["uncertainty"], hit)

    yield from panels(
        ["densities", dataset],
        f"Uncertainty of clean and corrupted rows on {dataset}",
        "Grey is the clean test rows of the first split. A line is the rows that a fault hit, at its "
        "highest severity.",
        over=[title for title, arrays in first.items() if any(key in arrays for key in keys)],
        draw=draw,
        axis_labels=("Uncertainty", "Rows (%)"),
        series=[key.removeprefix("stress/") for key in keys],
    )


def _draw_densities(ax: Axes, clean: NDArray[Any], hit: dict[int, NDArray[Any]]) -> None:
    crowded = np.median(clean) < CROWDED
    clean, *corrupted = (each.clip(min=1e-6) if crowded else each for each in (clean, *hit.values()))
    pooled = np.concatenate([clean, *corrupted]).astype(float)
    points = (np.geomspace if crowded else np.linspace)(pooled.min(), pooled.max() + 1e-6, 2 * BINS + 1)
    edges, centres = points[::2], points[1::2]
    ax.stairs(100 * np.histogram(clean, edges)[0] / len(clean), edges, fill=True, color=GREY, alpha=0.6)
    for series, values in zip(hit, corrupted, strict=True):
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        ax.plot(centres, shares, **look(series), markevery=(series % 4, 4))
    if crowded:
        log_axis(ax, "{x:g}")
