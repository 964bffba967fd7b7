"""Wrong labels for training rows. Give these functions the training rows alone; each returns a copy."""

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import DatasetError, Indices


def uniform_noise(labels: Indices, classes: int, rate: float, seed: int) -> Indices:
    """A share `rate` of the rows, drawn evenly, each get one of the other classes at random."""
    rng = np.random.default_rng(seed)
    wrong = (labels + rng.integers(1, classes, len(labels))) % classes
    return _relabel(labels, wrong, np.ones(len(labels)), rate, rng)


def instance_noise(
    labels: Indices, probs: NDArray[np.floating], uncertainty: NDArray[np.floating], rate: float, seed: int
) -> Indices:
    """TMNR's instance-dependent noise (Xu et al., IJCAI 2024), from a model fitted on these rows.

    Rows are drawn in proportion to `uncertainty` (rows,) and get the likeliest wrong class in `probs`
    (rows, classes).
    """
    wrong = np.where(labels[:, None] == np.arange(probs.shape[1]), -np.inf, probs).argmax(axis=1)
    weights = np.maximum(uncertainty, 1e-12, dtype=np.float64)  # certain rows are drawn last
    return _relabel(labels, wrong, weights, rate, np.random.default_rng(seed))


def _relabel(
    labels: Indices, wrong: Indices, weights: NDArray[np.float64], rate: float, rng: np.random.Generator
) -> Indices:
    if not 0 <= rate <= 1:
        raise DatasetError(f"the rate of label noise must be between 0 and 1, not {rate}")
    count = int(round(rate * len(labels), 6))  # ⌊0.29 × 100⌋ is 29, whatever binary fractions say
    rows = rng.choice(len(labels), count, replace=False, p=weights / weights.sum())
    noisy = labels.copy()
    noisy[rows] = wrong[rows]
    return noisy
