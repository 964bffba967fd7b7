"""Accuracy against latency and against size, with the Pareto front."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import GREY, Drawing, label, log_axis, look, panels

COSTS = {"latency_ms": ("latency", "Latency for one row (ms)"), "params": ("parameters", "Parameters")}
LONGEST_NAME = 14  # a method with a longer title goes by its name on the command line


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
    fitting = {name: title for name, title in comparison.titles.items() if len(title) <= LONGEST_NAME}
    _name_points(ax, front.drop(index=methods, errors="ignore").rename(index=fitting))
    log_axis(ax, EngFormatter(sep="") if column == "params" else "{x:g}")


def _name_points(ax: Axes, points: pd.DataFrame) -> None:
    """Names go above and to the left of the front, where no point can lie, each a line above the last."""
    if points.empty:
        return
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    line, height = (high - low) / 12, low
    for name, (cost, accuracy) in points.iterrows():
        height = max(accuracy + line / 2, height + line)
        place = (cost / (right / left) ** 0.06, height)
        ax.plot(*zip((cost, accuracy), place, strict=True), color=GREY, linewidth=0.4, zorder=1)
        ax.text(*place, label(name, LONGEST_NAME), ha="right", va="center", fontsize=6, in_layout=False)
    room = 0.04 * min(LONGEST_NAME, points.index.str.len().max())  # as a share of the axis
    ax.set(xlim=(left / (right / left) ** room, right), ylim=(low, max(high, height + line)))
