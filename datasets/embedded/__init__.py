"""The two datasets that need no download."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewbench.datasets.dataset import Dataset


def handwritten() -> Dataset:
    """UCI Multiple Features; handwritten.md gives its credit."""
    with np.load(Path(__file__).with_name("handwritten.npz")) as file:
        views = dict(file)
    labels = views.pop("labels")
    return Dataset.from_arrays(views, labels)


def breast_cancer() -> Dataset:
    """Ten measurements of cell nuclei, seen as their mean, standard error and worst value."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer()
    blocks = {"mean": slice(0, 10), "error": slice(10, 20), "worst": slice(20, 30)}
    views = {view: table.data[:, block] for view, block in blocks.items()}
    columns = {view: tuple(table.feature_names[block].tolist()) for view, block in blocks.items()}
    return replace(Dataset.from_arrays(views, table.target_names[table.target]), columns=columns)


EMBEDDED: dict[str, Callable[[], Dataset]] = {"handwritten": handwritten, "breast_cancer": breast_cancer}
