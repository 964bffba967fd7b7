import numpy as np
import pytest
import torch
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from viewbench.datasets import scaling
from viewbench.datasets.scaling import Scaling, is_present

TRAIN = torch.arange(0, 60, 2)


def scaled(x, kind):
    x = torch.as_tensor(x, dtype=torch.float32)
    return Scaling.fit(x, TRAIN, kind).apply(x, kind).numpy()


@pytest.fixture
def x():
    return np.random.default_rng(0).normal([0, 1e4, -5], [1, 10, 1e-2], (60, 3)).astype(np.float32)


@pytest.mark.parametrize("cells", [12, 2**22])
def test_statistics_are_scikit_learns_on_the_training_rows(x, cells, monkeypatch):
    monkeypatch.setattr(scaling, "CELLS_PER_BLOCK", cells)
    z = StandardScaler().fit(x[TRAIN].astype(float)).transform(x.astype(float))
    np.testing.assert_allclose(scaled(x, "standard"), z / np.sqrt(1 + z**2 / 9), atol=1e-4)
    unit = MinMaxScaler().fit(x[TRAIN].astype(float)).transform(x.astype(float))
    np.testing.assert_allclose(scaled(x, "minmax"), unit, atol=1e-4)
    np.testing.assert_allclose(scaled(x, "none"), x, atol=1e-6)


@pytest.mark.parametrize("kind", ["standard", "minmax", "none"])
def test_a_blank_cell_is_the_training_mean(x, kind):
    x[[0, 1], 1] = np.nan
    x[3, 1] = np.nanmean(x[TRAIN, 1].astype(float))
    np.testing.assert_allclose(scaled(x, kind)[[0, 1], 1], scaled(x, kind)[3, 1], atol=1e-4)


@pytest.mark.parametrize("kind", ["standard", "minmax", "none"])
@pytest.mark.parametrize("in_training", [0.1, np.nan])
def test_a_column_that_never_varied_in_training_cannot_matter(x, kind, in_training):
    x[TRAIN, 0] = in_training
    assert not scaled(x, kind)[:, 0].any()


def test_an_absurd_reading_is_clipped_to_three(x):
    x[1] = [3e38, -3e38, 3e38]
    np.testing.assert_allclose(scaled(x, "standard")[1], [3, -3, 3], rtol=1e-5)


def test_only_a_wholly_blank_row_is_a_missing_view():
    assert is_present(torch.tensor([[1, np.nan], [np.nan, np.nan]])).tolist() == [True, False]
