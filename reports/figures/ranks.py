"""The critical-difference diagram."""

import math
from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from viewbench.reports import protocol
from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import COLOURS, COLUMN_INCHES, GREY, PAGE_INCHES, Drawing, label
from viewbench.reports.statistics.paired import ALPHA
from viewbench.reports.statistics.ranks import cliques, friedman
from viewbench.reports.words import p_clause

BAR_STEP = 0.45  # in lines of text


def critical_difference(comparison: Comparison) -> Iterator[Drawing]:
    if not (test := friedman(comparison.complete)):
        return
    ranks, count = comparison.ranks, len(comparison.ranks)
    # Nemenyi's test applies only once Friedman's has found some difference.
    bars = cliques(ranks, test.critical_difference if test.p < ALPHA else math.inf)
    half, top = math.ceil(count / 2), BAR_STEP * len(bars) + 1
    names = [f"{label(comparison.titles[name])} ({rank:.2f})" for name, rank in ranks.items()]
    narrow = count <= 8 and max(map(len, names)) <= 16
    canvas = Figure(
        (COLUMN_INCHES if narrow else PAGE_INCHES, 0.5 + 0.15 * (top + half)), layout="constrained"
    )
    ax = canvas.add_subplot(xlim=(1, count), ylim=(top + half - 0.5, 0), yticks=[], xlabel="Average rank")
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        edge, line, side = (1, place, -1) if place < half else (count, count - 1 - place, 1)
        ax.plot([rank, rank, edge], [0, top + line, top + line], color=GREY, linewidth=0.7, clip_on=False)
        ha = "right" if side < 0 else "left"
        ax.annotate(name, (edge, top + line), (3 * side, 0), textcoords="offset points", ha=ha, va="center")
    for number, bar in enumerate(bars, 1):
        ax.plot(bar, [BAR_STEP * number] * 2, color=COLOURS[0], linewidth=2.2, clip_on=False)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.set(ticks_position="top", label_position="top", major_locator=MaxNLocator(integer=True))
    caption = (
        f"A bar joins methods that cannot be told apart on {comparison.complete.shape[1]} datasets (Friedman "
        f"{p_clause(test.p)}; Nemenyi's critical difference is {test.critical_difference:.2f} at the 5 % "
        f"level). {protocol.conditions(comparison.setup, comparison.jobs)}"
    )
    yield Drawing(["critical_difference"], "Critical-difference diagram", caption, canvas)
