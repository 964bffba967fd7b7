"""Accuracy against latency and against size, with the Pareto front."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import GREY, Drawing, label, look, panels

COSTS = {"latency_ms": ("latency", "Latency for one row (ms)"), "params": ("parameters", "Parameters")}


def pareto_front(points: pd.DataFrame) -> pd.DataFrame:
    """The points that are more accurate than every cheaper one, cheapest first."""
    ordered = points.sort_values(["cost", "accuracy"], ascending=[True, False])
    return ordered[ordered.accuracy > ordered.accuracy.cummax().shift(fill_value=-1)]


def pareto_fronts(comparison: Comparison, methods: list[str]) -> Iterator[Drawing]:
    others = " Grey points are the other methods, named where they are on the front."
    for column, (cost, axis_label) in COSTS.items():
        yield from panels(
            ["pareto", cost],
            f"Accuracy against {cost}",
            "The line is the Pareto front: nothing cheaper is as accurate."
            + others * (len(comparison.accuracy) > len(methods)),
            over=list(comparison.contests),
            draw=partial(_draw, comparison, methods, column),
            axis_labels=(axis_label, "Accuracy (%)"),
            series=[comparison.titles[name] for name in methods],
            linestyle="",
            markersize=4,
        )


def _draw(comparison: Comparison, methods: list[str], column: str, ax: Axes, dataset: str) -> None:
    cost = comparison.costs[column].xs(dataset, level="dataset")
    points = pd.DataFrame({"cost": cost, "accuracy": 100 * comparison.accuracy[dataset]}).dropna()
    points = points[points.cost > 0]
    if points.empty:
        return
    front, rest = pareto_front(points), points.drop(index=methods, errors="ignore")
    ax.step(front.cost, front.accuracy, where="post", color=GREY, linewidth=0.8)
    ax.plot(rest.cost, rest.accuracy, "o", color=GREY, markersize=2.5)
    for series, name in enumerate(methods):
        if name in points.index:
            ax.plot(*points.loc[name], **look(series), markersize=4)
    ax.set_xscale("log")
    ax.margins(0.1)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,), numticks=5))
    ax.xaxis.set_major_formatter(EngFormatter(sep="") if column == "params" else "{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    unnamed = front.drop(index=methods, errors="ignore")
    _name_points(ax, unnamed.rename(index=comparison.titles))


def _name_points(ax: Axes, points: pd.DataFrame) -> None:
    """Names go below and to the right of the front, each at least a line above the one before."""
    low, high = ax.get_ylim()
    line, floor = (high - low) / 12, low
    for name, (cost, accuracy) in points.iterrows():
        floor = max(accuracy, floor + line)
        ax.annotate(
            f" {label(name, 14)}",
            (cost, accuracy),
            (cost, floor),
            va="top",
            fontsize=6,
            in_layout=False,
            bbox={"color": "white", "alpha": 0.6, "pad": 0},
            zorder=1.5,
        )
