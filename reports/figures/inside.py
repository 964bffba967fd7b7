"""Inside one trained model: its embeddings, what it makes of each view, and the matrices that it learned."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import COLOURS, GREY, Drawing, grid, label, legend, look
from viewbench.reports.figures.selection import FEW_CLASSES

Array = NDArray[Any]

TSNE_ROWS, TSNE_VIEWS = 300, 6
OTHERS = -1  # the series of the classes that get no colour


def inside_model(comparison: Comparison, method: str, dataset: str) -> Iterator[Drawing]:
    arrays, card = next(comparison.arrays(method, dataset)), comparison.results.datasets[dataset]
    model, views = f"{comparison.titles[method]} on {dataset}", list(card.views)
    weights = {"weight": arrays["view_weights"]} if "view_weights" in arrays else {}
    signals = weights | _group(arrays, "signals/")
    if signals := {name: values for name, values in signals.items() if np.ptp(values) != 0}:
        caption = "Median, quartiles and 5th to 95th percentile over the test rows of the first split."
        yield Drawing(
            ["weights", method, dataset], f"Views as seen by {model}", caption, _boxes(signals, views)
        )
    if matrices := _group(arrays, "matrices/"):
        caption = "Learned on the first split, with one row per view."
        yield Drawing(
            ["matrices", method, dataset], f"Matrices of {model}", caption, _heatmaps(matrices, views)
        )
    if "embeddings" in arrays:
        embeddings = arrays["embeddings"][:TSNE_VIEWS]  # (V, m, width)
        labels = arrays["labels"][: embeddings.shape[1]]
        classes = np.unique(labels)[:FEW_CLASSES]
        series = np.where(np.isin(labels, classes), np.searchsorted(classes, labels), OTHERS)
        rows = np.random.default_rng(0).permutation(len(labels))[:TSNE_ROWS]
        canvas = _scatter(embeddings[:, rows], series[rows], views)
        legend(canvas, [card.classes[number] for number in classes], linestyle="")
        caption = (
            f"Each view's embedding (its logits, where the heads are linear) of {len(rows)} test rows of the "
            "first split, by class." + " The other classes are grey." * (OTHERS in series)
        )
        yield Drawing(["tsne", method, dataset], f"t-SNE of {model}", caption, canvas)


def _group(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def _names(views: Sequence[str], count: int) -> list[str]:
    """A method may add a view of its own making after the dataset's."""
    return [label(name, 14) for name, _ in zip_longest(views[:count], range(count), fillvalue="added")]


def _panels(arrays: Mapping[str, Array], views: Sequence[str]) -> tuple[Figure, list[tuple[Axes, Array]]]:
    """One panel per array, with a line for each view."""
    canvas, axes = grid(len(arrays), height=min(3.5, 0.6 + 0.15 * len(views)), most_across=4)
    for ax, (name, values) in zip(axes, arrays.items(), strict=True):
        ax.set_title(label(name))
        ax.set_yticks(range(len(values)), _names(views, len(values)))
        ax.set_ylim(len(values) - 0.5, -0.5)
    return canvas, list(zip(axes, arrays.values(), strict=True))


def _boxes(signals: Mapping[str, Array], views: Sequence[str]) -> Figure:
    canvas, panels = _panels(signals, views)
    for ax, values in panels:
        ax.locator_params(axis="x", nbins=3)
        for view, row in enumerate(values):
            if len(finite := row[np.isfinite(row)]):
                low, first, median, third, high = np.percentile(finite, [5, 25, 50, 75, 95])
                ax.plot([low, high], [view, view], color=COLOURS[0], linewidth=0.8)
                ax.plot([first, third], [view, view], color=COLOURS[0], linewidth=5, solid_capstyle="butt")
                ax.plot(median, view, "o", color="white", markeredgecolor=COLOURS[0], markersize=4)
    return canvas


def _heatmaps(matrices: Mapping[str, Array], views: Sequence[str]) -> Figure:
    canvas, panels = _panels(matrices, views)
    for ax, values in panels:
        canvas.colorbar(ax.imshow(values, aspect="auto", cmap="cividis", interpolation="nearest"), ax=ax)
        if values.shape[0] == values.shape[1]:
            ax.set_xticks(range(len(values)), _names(views, len(values)))
            ax.tick_params(axis="x", rotation=90, labelsize=min(7, 130 / len(values)))
    return canvas


def _scatter(embeddings: Array, series: Array, views: Sequence[str]) -> Figure:
    canvas, axes = grid(len(embeddings), height=1.8)
    for ax, name, points in zip(axes, _names(views, len(embeddings)), embeddings, strict=True):
        ax.set(title=name, xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="0.8")
        present = np.isfinite(points).all(1)
        flat = _tsne(points[present].astype(np.float32))
        for number in np.unique(series):
            style = look(number) | ({"color": GREY, "marker": "."} if number == OTHERS else {})
            x, y = flat[series[present] == number].T
            ax.plot(x, y, style["marker"], color=style["color"], markersize=2.4)
    return canvas


def _tsne(points: Array) -> Array:
    """(rows, width) -> (rows, 2). Points that t-SNE cannot take are too few or too plain to need it."""
    if min(points.shape) < 3 or not np.ptp(points, axis=0).any():
        return np.pad(points, ((0, 0), (0, 2)))[:, :2]
    return TSNE(perplexity=min(30, (len(points) - 1) / 3), max_iter=400, random_state=0).fit_transform(points)
