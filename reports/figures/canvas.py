"""What all figures share: size, style, colours that colour-blind readers can tell apart, and panels."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from viewbench.reports.exhibits import Place
from viewbench.reports.words import shorten

COLUMN_INCHES, PAGE_INCHES = 3.3, 6.9
MOST_PANELS = 12
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222"),  # Okabe and Ito's
    *("#999933", "#882255", "#777777", "#332288", "#DDCC77"),  # only for classes, datasets and faults
)
GREY = "#A8AEB5"
MARKERS = "os^Dv<>PX*ph"
DASHES = ("-", "--", "-.", ":")
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 8,
    "figure.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # a fixed place spares measuring every tick label again
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a name stays a $
}


@dataclass(frozen=True)
class Drawing:
    name: Sequence[str]  # the parts of its file name, after the setup's
    title: str
    caption: str
    canvas: Figure
    place: Place = "body"


def label(name: str, width: int = 24) -> str:
    return shorten(name, width)


def look(series: int) -> dict[str, Any]:
    """The style of the nth series. Colour is never all that tells two apart."""
    return {
        "color": COLOURS[series % len(COLOURS)],
        "marker": MARKERS[series % len(MARKERS)],
        "linestyle": DASHES[series % len(DASHES)],
    }


def log_axis(ax: Axes, formatter: Formatter | str) -> None:
    """Plain numbers at any range. The usual labels are formulas, which this style does not parse."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    steps = (1, 3) if high < 300 * low else (1,)
    ax.xaxis.set_major_locator(MaxNLocator(4) if high < 10 * low else LogLocator(subs=steps, numticks=5))
    ax.xaxis.set_major_formatter(formatter)
    ax.xaxis.set_minor_locator(NullLocator())


def grid(panels: int, *, height: float = 1.65, most_across: int = 3) -> tuple[Figure, list[Axes]]:
    """One panel is a column wide, and several are a page wide."""
    rows = math.ceil(panels / most_across)
    across = math.ceil(panels / rows)
    size = (COLUMN_INCHES, 1.5 * height) if panels == 1 else (PAGE_INCHES, rows * height + 0.6)
    canvas = Figure(size, layout="constrained")
    return canvas, [canvas.add_subplot(rows, across, number + 1) for number in range(panels)]


def legend(canvas: Figure, names: Sequence[str], **changes: Any) -> None:
    """A key above the panels, for series drawn with `look`. An empty name skips its series."""
    handles = [Line2D([], [], **look(series) | changes) for series, name in enumerate(names) if name]
    labels = [label(name) for name in names if name]
    fitting = int(canvas.get_figwidth() / (0.45 + 0.062 * max(map(len, labels))))
    rows = math.ceil(len(labels) / max(1, fitting))
    canvas.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows))
    canvas.set_figheight(canvas.get_figheight() + 0.13 * (rows - 1))


def panels(
    name: Sequence[str],
    title: str,
    caption: str,
    *,
    over: Sequence[str],
    draw: Callable[[Axes, str], None],
    axis_labels: tuple[str, str],
    series: Sequence[str] = (),
    place: Place = "body",
    **legend_style: Any,
) -> Iterator[Drawing]:
    """A panel for each name in `over`, in as many figures as it takes for each to fit a page."""
    for part, start in enumerate(range(0, len(over), MOST_PANELS)):
        names = over[start : start + MOST_PANELS]
        canvas, axes = grid(len(names))
        for ax, each in zip(axes, names, strict=True):
            ax.set_title(label(each))
            ax.locator_params(nbins=5)
            draw(ax, each)
        canvas.supxlabel(axis_labels[0])
        canvas.supylabel(axis_labels[1])
        if any(series):
            legend(canvas, series, **legend_style)
        continued = [str(part + 1)] if part else []
        yield Drawing([*name, *continued], title + ", continued" * bool(part), caption, canvas, place)
