"""A fitted model on clean test rows: its metrics, and the arrays that the figures need."""

from collections.abc import Sequence

import numpy as np
import torch

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.evaluation.metrics import all_metrics
from viewbench.training.model import Arrays, Model

ROWS_TO_DRAW = 1000


class DivergedError(ArithmeticError):
    def __init__(self) -> None:
        super().__init__("its predictions are not finite; training diverged or the method returns NaN")


def score(
    model: Model, views: Sequence[Matrix], rows: Indices, labels: Indices
) -> tuple[dict[str, float], Arrays]:
    # Files are often sorted by class. After one fixed shuffle, the first rows are a fair sample to draw.
    order = np.random.default_rng(0).permutation(len(rows))
    arrays = {"rows": rows[order], "labels": labels[order], **finite(model.predict(views, rows[order]))}
    return all_metrics(arrays["probs"], arrays["labels"], arrays["uncertainty"]), arrays


def finite(prediction: Arrays) -> Arrays:
    if not all(np.isfinite(prediction[name]).all() for name in ("probs", "uncertainty")):
        raise DivergedError
    return prediction


@torch.no_grad()
def inner_workings(model: Model, views: Sequence[Matrix], rows: Indices) -> Arrays:
    """Embeddings and signals for the first of `rows`, and the model's own matrices."""
    output = model(next(model.blocks(views, rows[:ROWS_TO_DRAW])))
    tensors = {f"signals/{name}": signal for name, signal in output.signals.items()}
    tensors |= {f"matrices/{name}": matrix for name, matrix in model.method.matrices().items()}
    if len({embedding.shape for embedding in output.embeddings}) == 1:
        tensors["embeddings"] = torch.stack(list(output.embeddings))
    return {name: tensor.float().cpu().numpy() for name, tensor in tensors.items()}
