"""Draw every figure of a report, and save each as PDF and PNG."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import matplotlib.style

from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Figure
from viewbench.reports.figures import calibration, selection, studies
from viewbench.reports.figures.canvas import STYLE, Drawing
from viewbench.reports.figures.cost import pareto_fronts
from viewbench.reports.figures.inside import inside_model
from viewbench.reports.figures.ranks import critical_difference
from viewbench.reports.figures.robustness import degradation, densities
from viewbench.reports.figures.training import training_curves

MODELS, FEWEST_MODELS = 8, 4  # looked into per report, and at least per setup


def draw_figures(comparisons: Sequence[Comparison], folder: Path) -> list[dict[str, list[Figure]]]:
    """For each comparison, its figures by the title of their section."""
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # it is drawn as a box
        return [
            {
                section: [_save(drawing, comparison, folder) for drawing in drawings]
                for section, drawings in _drawings(comparison, max(FEWEST_MODELS, MODELS // len(comparisons)))
            }
            for comparison in comparisons
        ]


def _drawings(comparison: Comparison, models: int) -> Iterator[tuple[str, Iterator[Drawing]]]:
    yield "Studies", chain(studies.ablation_points(comparison), studies.sensitivity_curves(comparison))
    if not (methods := selection.featured(comparison)):
        return
    yield "Significance", critical_difference(comparison)
    yield "Cost", pareto_fronts(comparison, methods)
    yield "Calibration", calibration.calibration_curves(comparison, methods)
    yield "Robustness", chain(degradation(comparison, methods), densities(comparison, methods))
    chosen = selection.models(comparison, methods, models)
    yield "Views", chain.from_iterable(inside_model(comparison, *model) for model in chosen)
    yield "Training", training_curves(comparison, methods)


def _save(drawing: Drawing, comparison: Comparison, folder: Path) -> Figure:
    name, canvas = comparison.setup.name(*drawing.name), drawing.canvas
    # Saving would lay the figure out again for each format, and draw it twice each time.
    if engine := canvas.get_layout_engine():
        engine.execute(canvas)
    canvas.set_layout_engine(None)
    canvas.savefig(folder / f"{name}.png")
    canvas.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    return Figure(name, drawing.title, drawing.caption, canvas.get_figwidth(), drawing.place)
