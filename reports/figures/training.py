"""Training curves."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import NDArray

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import Drawing, look, panels


def training_curves(comparison: Comparison, methods: list[str]) -> Iterator[Drawing]:
    curves: dict[str, dict[str, NDArray[Any]]] = {}
    for dataset in comparison.contests:
        for method in methods:
            if "curve" in (arrays := next(comparison.arrays(method, dataset), {})):
                curves.setdefault(dataset, {})[method] = arrays["curve"]
    trained = [method for method in methods if any(method in own for own in curves.values())]

    def draw(ax: Axes, dataset: str) -> None:
        for method, curve in curves[dataset].items():
            ax.plot(curve[:, 0], curve[:, 1], **look(methods.index(method)), markevery=0.25)
        ax.set_ylim(bottom=0)

    yield from panels(
        ["training"],
        "Training curves",
        "Negative log-likelihood of the fused prediction on the training rows of the first split.",
        over=list(curves),
        draw=draw,
        axis_labels=("Epoch", "Training NLL"),
        series=[comparison.titles[method] if method in trained else "" for method in methods],
    )
