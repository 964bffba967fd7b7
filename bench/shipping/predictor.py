"""A trained model with all that it takes to read new rows and to name its answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import DatasetError, Matrix
from viewbench.datasets.schema import Schema
from viewbench.methods import Settings
from viewbench.shipping.columns import ColumnGroups
from viewbench.training.model import Arrays, Model


@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model  # on the CPU
    schema: Schema
    classes: NDArray[Any]  # (K,) in the model's order, and of the type that the labels had
    protocol: str
    settings: Settings  # resolved
    seed: int
    columns: ColumnGroups | None = None  # if it was trained on one matrix

    def predict(self, views: Mapping[str, Matrix]) -> Arrays:
        """`Model.predict` of views that the schema has aligned."""
        prediction = self.model.predict([views[name] for name in self.schema.widths])
        if (lost := ~np.isfinite(prediction["probs"]).all(1)).any():
            raise DatasetError(
                f"row {lost.argmax() + 1} has no finite prediction; are its values far out of range?"
            )
        return prediction
