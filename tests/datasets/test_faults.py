from dataclasses import replace

import numpy as np
import pytest

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.faults import FAULTS, built_in, corrupt, fault, registry, without_view
from viewbench.datasets.splits import Split

SPLIT = Split(np.arange(200), np.arange(200, 600))
VIEWS = np.random.default_rng(0).normal(50, [[[1]], [[10]], [[100]]], (3, 600, 20)).astype(np.float32)
DATA = Dataset.from_arrays(list(VIEWS), np.arange(600) % 4)
CLEAN, TRAINING = VIEWS[:, SPLIT.test], VIEWS[:, SPLIT.train]
MEAN, STD = TRAINING.mean(axis=1, keepdims=True), TRAINING.std(axis=1, keepdims=True)
EVERY_FAULT = [(name, max(entry.severities)) for name, entry in FAULTS.items()]


def run(name, severity, dataset=DATA, seed=0):
    """The corrupted (views, rows, width) values, and which (view, row) pairs changed."""
    values = np.stack(corrupt(name, severity, dataset, SPLIT, seed).views)
    return values, (values != CLEAN).any(axis=2)


def donors(values, changed):
    """For each changed (view, row), the dataset row that it was copied from."""
    return np.array(
        [(VIEWS[v] == values[v, r]).all(axis=1).nonzero()[0].item() for v, r in np.argwhere(changed)]
    )


@pytest.mark.parametrize(("name", "severity"), EVERY_FAULT)
def test_a_fault_is_seeded_and_reports_the_rows_it_changed(name, severity):
    before = VIEWS.copy()
    values, changed = run(name, severity)
    np.testing.assert_array_equal(values, run(name, severity)[0])
    assert (changed != run(name, severity, seed=1)[1]).any()
    assert (corrupt(name, severity, DATA, SPLIT, 0).hit == changed.any(axis=0)).all()
    assert values.dtype == np.float32
    assert (before == VIEWS).all()


@pytest.mark.parametrize(("name", "severity"), EVERY_FAULT)
def test_a_fault_does_not_depend_on_units(name, severity):
    fahrenheit = Dataset.from_arrays(list(VIEWS * 1.8 + 32), DATA.labels)
    np.testing.assert_allclose(
        run(name, severity, fahrenheit)[0], run(name, severity)[0] * 1.8 + 32, atol=0.01
    )


@pytest.mark.parametrize(("name", "severity"), EVERY_FAULT)
def test_absent_views_stay_absent_and_every_row_keeps_one(name, severity):
    views = VIEWS.copy()
    views[0, ::2] = views[1, ::3] = np.nan
    values, _ = run(name, severity, Dataset.from_arrays(list(views), DATA.labels))
    assert np.isnan(values[np.isnan(views[:, SPLIT.test])]).all()
    assert np.isfinite(values).all(axis=2).any(axis=0).all()


@pytest.mark.parametrize("name", ["noise", "offset", "gain", "spikes"])
def test_one_random_view_of_each_row_is_hit(name):
    _, changed = run(name, FAULTS[name].severities[0])
    assert (changed.sum(axis=0) == 1).all()
    assert changed.mean(axis=1) == pytest.approx([1 / 3] * 3, abs=0.07)


@pytest.mark.parametrize("name", ["swap", "missing", "stuck"])
def test_a_greater_share_adds_rows_to_a_lesser(name):
    (few, quarter), (many, half) = run(name, 0.25), run(name, 0.5)
    assert (quarter.sum(), quarter.any(axis=0).sum(), half.sum()) == (100, 100, 200)
    np.testing.assert_array_equal(few[quarter], many[quarter])


def test_strengths_are_in_training_standard_deviations():
    def shift(name, severity):
        values, changed = run(name, severity)
        return ((values - CLEAN) / STD)[changed]

    assert shift("noise", 2).std() == pytest.approx(2, rel=0.03)
    np.testing.assert_allclose(shift("offset", 5), 5, rtol=1e-3)
    spikes = shift("spikes", 0.2).round(2)
    assert set(spikes.ravel()) == {-10, 0, 10}
    assert (np.count_nonzero(spikes, axis=1) == 4).all()


def test_gain_stretches_about_the_training_mean():
    values, changed = run("gain", 5)
    np.testing.assert_allclose((values - MEAN)[changed], 5 * (CLEAN - MEAN)[changed], atol=0.01)


def test_a_swapped_view_is_from_a_test_row_of_another_class():
    values, changed = run("swap", 1)
    sources = donors(values, changed)
    assert set(sources) <= set(SPLIT.test)
    assert (DATA.labels[sources] != DATA.labels[SPLIT.test][changed.nonzero()[1]]).all()


def test_test_rows_of_one_class_swap_with_training_rows():
    labels = np.where(np.arange(600) < 200, DATA.labels, 0)
    values, changed = run("swap", 1, replace(DATA, labels=labels))
    assert changed.sum() == 400
    assert labels[donors(values, changed)].all()


def test_each_stuck_view_repeats_one_training_reading():
    sources = donors(*run("stuck", 1))
    assert len(set(sources)) == 3
    assert set(sources) <= set(SPLIT.train)


def test_conflict_follows_the_published_recipe():
    noised, is_noised = run("conflict", 0)
    assert 15 < is_noised.any(axis=0).sum() <= 40
    assert is_noised.sum(axis=0).max() == 2
    in_ranges = (noised - CLEAN) / np.ptp(TRAINING, axis=1, keepdims=True)
    assert in_ranges[is_noised].std() == pytest.approx(0.5, rel=0.1)
    values, _ = run("conflict", 0.4)
    swapped = (values != noised).any(axis=2)
    assert swapped.any(axis=0).sum() == swapped.sum() == 160
    assert (donors(values, swapped) == (DATA.labels[SPLIT.test][swapped.nonzero()[1]] + 1) % 4).all()


def test_removing_a_view_spares_rows_that_have_no_other():
    views = VIEWS.copy()
    views[1:, 200] = np.nan
    result = without_view(0, Dataset.from_arrays(list(views), DATA.labels), SPLIT)
    assert result.hit.tolist() == np.isnan(result.views[0]).all(axis=1).tolist() == [False] + [True] * 399
    assert (result.views[1][1:] == CLEAN[1, 1:]).all()


def test_a_user_adds_a_fault_but_cannot_replace_one(monkeypatch):
    monkeypatch.setattr(registry, "FAULTS", dict(FAULTS))

    @fault(severities=[0.5])
    def zeroed(test, share, rng):
        for view, rows in test.pick(rng, share):
            view.values[rows] = 0

    assert registry.FAULTS["zeroed"].severities == (0.5,)
    assert corrupt("zeroed", 0.5, DATA, SPLIT, 0).hit.sum() == 200
    with pytest.raises(DatasetError, match="built-in fault"):
        fault(severities=[1])(built_in.noise)
    with pytest.raises(DatasetError, match="unknown fault 'nois'; choose from noise"):
        corrupt("nois", 1, DATA, SPLIT, 0)
