import numpy as np
import pytest

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.label_noise import instance_noise, uniform_noise

LABELS = np.arange(3000) % 3


@pytest.mark.parametrize(("rate", "count"), [(0, 0), (0.29, 870), (1, 3000)])
def test_exactly_the_rate_is_made_wrong(rate, count):
    assert (uniform_noise(LABELS, 3, rate, seed=0) != LABELS).sum() == count


def test_uniform_noise_is_seeded_and_even_over_the_other_classes():
    noisy = uniform_noise(LABELS, 3, 0.5, seed=0)
    assert np.bincount((noisy - LABELS) % 3) == pytest.approx([1500, 750, 750], abs=60)
    assert (noisy == uniform_noise(LABELS, 3, 0.5, seed=0)).all()
    assert (noisy != uniform_noise(LABELS, 3, 0.5, seed=1)).any()


def test_uncertain_rows_get_their_likeliest_wrong_class():
    probs = np.array([np.roll([0.7, 0.1, 0.2], label) for label in LABELS])
    uncertainty = np.repeat(np.float32([0, 0.1, 0.9]), 1000)
    noisy = instance_noise(LABELS, probs, uncertainty, 0.05, seed=0)
    assert set((noisy - LABELS) % 3) == {0, 2}
    assert (noisy != LABELS).reshape(3, -1).sum(axis=1) == pytest.approx([0, 15, 135], abs=10)
    assert (instance_noise(LABELS, probs, uncertainty, 1, seed=0) != LABELS).all()


def test_a_percentage_is_refused():
    with pytest.raises(DatasetError, match="between 0 and 1, not 20"):
        uniform_noise(LABELS, 3, 20, seed=0)
