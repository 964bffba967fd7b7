"""A fair, fast benchmark harness for multi-view classification."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from viewbench.api import run
    from viewbench.datasets.dataset import Dataset
    from viewbench.datasets.loading import load_dataset
    from viewbench.shipping.estimator import FusionClassifier

__all__ = ["Dataset", "FusionClassifier", "load_dataset", "run"]

# Loaded on first use, so that importing the package, and `--help`, cost nothing.
_HOMES = {
    "Dataset": "datasets.dataset",
    "FusionClassifier": "shipping.estimator",
    "load_dataset": "datasets.loading",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'viewbench' has no attribute {name!r}")
    return getattr(import_module(f"viewbench.{_HOMES[name]}"), name)
