from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.splits import clusters, default_scheme, inner_folds, inner_splits, outer_splits

quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)
seeds = st.integers(0, 1000)
schemes = st.sampled_from(["holdout", "kfold", "group", "time", "given"])


def labelled(labels, **columns):
    return Dataset.from_arrays([np.zeros((len(labels), 1))], labels, **columns)


@st.composite
def datasets(draw):
    """Uneven classes and groups, tied times and a given split, all in shuffled rows."""
    rng = np.random.default_rng(draw(seeds))
    counts = draw(st.lists(st.integers(20, 80), min_size=2, max_size=5))
    rows = sum(counts)
    dataset = labelled(
        rng.permutation(np.repeat(range(len(counts)), counts)),
        groups=rng.integers(draw(st.integers(3, 30)), size=rows),
        times=rng.integers(draw(st.integers(6, 200)), size=rows),
    )
    return replace(dataset, given_test=rng.permutation(rows) < rows // 3)


def as_lists(splits):
    return [(split.train.tolist(), split.test.tolist()) for split in splits]


@quick
@given(datasets(), schemes, seeds)
def test_outer_splits_are_sorted_repeatable_partitions(dataset, scheme, seed):
    splits = as_lists(outer_splits(dataset, scheme, seed))
    assert splits == as_lists(outer_splits(dataset, scheme, seed))
    for train, test in splits:
        assert sorted(train + test) == list(range(len(dataset)))
        assert (train, test) == (sorted(train), sorted(test))
        assert test
        assert len(set(dataset.labels[train])) == len(dataset.classes)


@quick
@given(datasets(), st.sampled_from(["holdout", "kfold"]), seeds)
def test_a_fifth_of_each_class_is_tested(dataset, scheme, seed):
    for split in outer_splits(dataset, scheme, seed):
        assert np.bincount(dataset.labels[split.test]) == pytest.approx(
            np.bincount(dataset.labels) / 5, abs=1.5
        )


@quick
@given(datasets(), st.integers(2, 7), seeds)
def test_folds_test_each_row_once(dataset, folds, seed):
    splits = outer_splits(dataset, "kfold", seed, folds)
    assert len(splits) == folds
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(dataset)))


@quick
@given(datasets(), seeds)
def test_no_group_straddles_a_split(dataset, seed):
    (outer,) = outer_splits(dataset, "group", seed)
    (stated,) = outer_splits(dataset, "given", seed)
    inner = inner_splits(dataset, outer.train, "group", seed) + inner_splits(
        dataset, stated.train, "given", seed
    )
    for train, test in [outer, *inner]:
        assert set(dataset.groups[train]).isdisjoint(dataset.groups[test])


@quick
@given(datasets(), seeds)
def test_only_the_strict_past_trains(dataset, seed):
    (outer,) = outer_splits(dataset, "time", seed)
    assert as_lists([outer]) == as_lists(outer_splits(dataset, "time", seed + 1))
    inner = inner_splits(dataset, outer.train, "time", seed)
    inner += inner_folds(replace(dataset, groups=None), outer.train, "given", seed, 5)
    for train, test in [outer, *inner]:
        assert dataset.times[train].max() < dataset.times[test].min()


@quick
@given(datasets(), schemes, seeds)
def test_out_of_fold_rows_are_training_rows_each_taken_once(dataset, scheme, seed):
    train = outer_splits(dataset, scheme, seed)[0].train
    folds = inner_folds(dataset, train, scheme, seed, 4)
    validated = np.concatenate([fold.test for fold in folds])
    assert len(set(validated)) == len(validated)
    assert scheme == "time" or set(validated) == set(train)
    for fold in folds:
        assert set(fold.train) <= set(train) - set(fold.test)


@quick
@given(datasets(), schemes, seeds)
def test_inner_splits_are_those_of_the_training_rows_alone(dataset, scheme, seed):
    train = outer_splits(dataset, scheme, seed)[0].train
    alone = labelled(dataset.labels[train], groups=-dataset.groups[train], times=dataset.times[train])
    expected = inner_splits(alone, np.arange(len(train)), scheme, seed)
    assert as_lists(inner_splits(dataset, train, scheme, seed)) == [
        (train[split.train].tolist(), train[split.test].tolist()) for split in expected
    ]


@pytest.mark.parametrize(
    ("rows", "scheme", "sizes"),
    [
        (1200, "holdout", [400] * 3),
        (1200, "time", [200] * 3),
        (2000, "holdout", [400]),
        (2000, "time", [400]),
    ],
)
def test_few_rows_validate_on_three_folds_and_many_on_one(rows, scheme, sizes):
    dataset = labelled(np.arange(rows) % 4, times=range(rows))
    splits = inner_splits(dataset, np.arange(rows), scheme, 0)
    assert [len(split.test) for split in splits] == sizes
    assert all(np.ptp(np.bincount(dataset.labels[split.test])) == 0 for split in splits)


def test_seeds_test_each_group_in_turn_and_then_deal_again():
    groups = np.repeat(range(20), range(1, 21))
    dataset = labelled(groups % 2, groups=groups)
    tested = [tuple(np.unique(groups[outer_splits(dataset, "group", seed)[0].test])) for seed in range(10)]
    assert sorted(np.concatenate(tested[:5])) == list(range(20))
    assert len(set(tested)) == 10
    assert all(sum(group % 2 for group in fold) == 2 for fold in tested)


def test_two_rows_in_each_class_are_enough_for_a_holdout():
    (split,) = outer_splits(labelled([0, 0, 1, 1, 2, 2]), "holdout", 0)
    assert (split.test // 2).tolist() == [0, 1, 2]


def test_the_default_scheme_follows_the_columns():
    plain = labelled([0, 1])
    stated = replace(plain, given_test=np.array([False, True]))
    timed = replace(stated, times=plain.labels)
    grouped = replace(timed, groups=plain.labels)
    assert list(map(default_scheme, (plain, stated, timed, grouped))) == ["holdout", "given", "time", "group"]


@pytest.mark.parametrize(
    ("labels", "columns", "scheme", "message"),
    [
        ("aaaaab", {}, "holdout", "class 'b' has 1 row, and a holdout split needs 2"),
        ("aaaaabbb", {}, "kfold", "class 'b' has 3 rows, and a 5-fold split needs 5"),
        ("aabb", {"groups": [1, 2, 2, 2]}, "group", "class 'b' has 1 group"),
        ("aaaab", {"times": range(5)}, "time", "leaves class 'b' with no training row"),
        ("abab", {"times": [7] * 4}, "time", "share one time"),
        ("abab", {}, "group", "no group column"),
        ("abab", {}, "time", "no time column"),
        ("abab", {}, "given", "came with no train/test split"),
        ("abab", {}, "random", "choose from holdout, kfold"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(labels, columns, scheme, message):
    with pytest.raises(DatasetError, match=message):
        outer_splits(labelled(list(labels), **columns), scheme, 0)


def test_one_training_group_cannot_validate():
    with pytest.raises(DatasetError, match="too few training rows or groups"):
        inner_splits(labelled([0, 1] * 4, groups=[0] * 4 + [1] * 4), np.arange(4), "group", 0)


def test_rows_of_a_group_or_of_a_span_of_time_form_a_cluster():
    rows = np.arange(128)
    data = Dataset.from_arrays([rows[:, None] / 7], rows % 2)
    assert clusters(replace(data, groups=rows // 8), rows, "holdout") is None
    assert clusters(replace(data, groups=rows // 8), rows[8:], "group").tolist() == (rows[8:] // 8).tolist()
    assert clusters(replace(data, times=rows[::-1]), rows, "time").tolist() == (rows[::-1] // 4).tolist()
