"""Which rows train, which validate and which test."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from viewbench.datasets.dataset import Dataset, DatasetError, Indices

Scheme = Literal["holdout", "kfold", "group", "time", "given"]

PARTS = 5  # a holdout is one part in five
SPANS = 32  # of time, for methods that leave out one cluster of rows at a time
SMALL = 2000  # with fewer training rows, one validation holdout is too noisy to select on


class Split(NamedTuple):
    """Sorted row numbers of the dataset. In an inner split, `test` holds the validation rows."""

    train: Indices
    test: Indices


def default_scheme(dataset: Dataset) -> Scheme:
    """The strictest scheme that the dataset's own columns call for.

    Groups come before time: groups that were recorded side by side would all straddle a cut in time.
    """
    if dataset.groups is not None:
        return "group"
    if dataset.times is not None:
        return "time"
    return "holdout" if dataset.given_test is None else "given"


def outer_splits(dataset: Dataset, scheme: Scheme, seed: int, folds: int = 5) -> list[Split]:
    """One split of about 80/20, or `folds` of them for `kfold`. `time` and `given` ignore the seed."""
    rows = np.arange(len(dataset))
    match scheme:
        case "holdout" | "kfold":
            return _stratified(dataset, seed, folds if scheme == "kfold" else None)
        case "group" if dataset.groups is not None:
            candidates = _group_holdouts(dataset, dataset.groups, seed)
        case "time" if dataset.times is not None:
            candidates = _forward_folds(dataset, rows, dataset.times, folds=1)
        case "given" if dataset.given_test is not None:
            candidates = [Split(rows[~dataset.given_test], rows[dataset.given_test])]
        case "group" | "time":
            raise DatasetError(f"{dataset.name} has no {scheme} column to split by; name one with --{scheme}")
        case "given":
            raise DatasetError(f"{dataset.name} came with no train/test split; use --split holdout")
        case _:
            raise DatasetError(f"unknown split {scheme!r}; choose from {', '.join(get_args(Scheme))}")
    for split in candidates:
        untrained = np.setdiff1d(dataset.labels, dataset.labels[split.train])
        if not len(untrained):
            return [split]
    raise DatasetError(
        f"{dataset.name}: the {scheme} split leaves class {dataset.classes[untrained[0]]!r} "
        "with no training row; remove the class or choose another --split"
    )


def inner_splits(dataset: Dataset, train: Indices, scheme: Scheme, seed: int) -> list[Split]:
    """Validation splits of the rows `train`: up to three folds of few rows, one holdout of many."""
    if len(train) < SMALL:
        return inner_folds(dataset, train, scheme, seed, folds=3)
    if _follows_time(dataset, scheme):
        return inner_folds(dataset, train, scheme, seed, folds=1)
    return inner_folds(dataset, train, scheme, seed, PARTS)[:1]


def inner_folds(dataset: Dataset, train: Indices, scheme: Scheme, seed: int, folds: int) -> list[Split]:
    """Up to `folds` splits of the rows `train`, cut as the test rows were, with disjoint validation rows.

    Each row is validated once, except in time order, where the earliest rows have no past to learn from.
    A fold that would train on one class is left out. A rare class may be absent from a fold's training rows.
    """
    if dataset.times is not None and _follows_time(dataset, scheme):
        splits = _forward_folds(dataset, train, dataset.times[train], folds)
    else:
        groups = clusters(dataset, train, scheme)
        splits = _dealt_folds(train, dataset.labels[train], train if groups is None else groups, seed, folds)
    if splits := [split for split in splits if len(np.unique(dataset.labels[split.train])) > 1]:
        return splits
    raise DatasetError(f"{dataset.name}: too few training rows or groups to set some aside for validation")


def clusters(dataset: Dataset, train: Indices, scheme: Scheme) -> Indices | None:
    """(n,), equal for rows that must not validate each other: those of one group, or of one span of time."""
    if dataset.times is not None and _follows_time(dataset, scheme):
        times = dataset.times[train]
        return np.sort(times).searchsorted(times) * SPANS // len(train)
    return None if dataset.groups is None or scheme in ("holdout", "kfold") else dataset.groups[train]


def _follows_time(dataset: Dataset, scheme: Scheme) -> bool:
    return scheme == "time" or (scheme == "given" and default_scheme(dataset) == "time")


def _stratified(dataset: Dataset, seed: int, folds: int | None) -> list[Split]:
    from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

    if folds is None:
        _require_per_class(dataset, dataset.labels, 2, "row", "a holdout split")
        test_rows = max(math.ceil(len(dataset) / PARTS), len(dataset.classes))
        splitter = StratifiedShuffleSplit(1, test_size=test_rows, random_state=seed)
    elif folds < 2:
        raise DatasetError(f"a k-fold split needs at least 2 folds, not {folds}")
    else:
        _require_per_class(dataset, dataset.labels, folds, "row", f"a {folds}-fold split")
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return [Split(*map(np.sort, pair)) for pair in splitter.split(dataset.labels, dataset.labels)]


def _require_per_class(dataset: Dataset, labels: Indices, least: int, unit: str, purpose: str) -> None:
    counts = np.bincount(labels, minlength=len(dataset.classes))
    if (fewest := counts.min()) < least:
        raise DatasetError(
            f"{dataset.name}: class {dataset.classes[counts.argmin()]!r} has {fewest} {unit}"
            f"{'' if fewest == 1 else 's'}, and {purpose} needs {least}; remove it or merge it with another"
        )


def _group_holdouts(dataset: Dataset, groups: Indices, seed: int) -> list[Split]:
    """Folds of whole groups, this seed's first. Consecutive seeds test each group in turn."""
    label_per_group = np.unique(np.stack([dataset.labels, groups]), axis=1)[0]
    _require_per_class(dataset, label_per_group, 2, "group", "a split by group")
    deal, turn = divmod(seed, min(PARTS, len(np.unique(groups))))
    splits = _dealt_folds(np.arange(len(dataset)), dataset.labels, groups, deal, PARTS)
    return splits[turn:] + splits[:turn]


def _dealt_folds(rows: Indices, labels: Indices, groups: Indices, seed: int, folds: int) -> list[Split]:
    """Shuffle the groups, sort them by their rarest class, and deal them to the folds like cards.

    scikit-learn's StratifiedGroupKFold shuffles only tied groups, so its seeds mostly give one split.
    """
    _, first_row, group = np.unique(groups, return_index=True, return_inverse=True)
    rarity = np.bincount(labels).argsort(kind="stable").argsort()  # per class; 0 is the rarest
    rarest = np.full(len(first_row), len(rarity))
    np.minimum.at(rarest, group, rarity[labels])
    shuffled = np.random.default_rng(seed).permutation(len(rows))[first_row]
    fold = (np.lexsort((shuffled, rarest)).argsort() % folds)[group]
    return [Split(rows[fold != index], rows[fold == index]) for index in np.unique(fold)]


def _forward_folds(dataset: Dataset, rows: Indices, times: Indices, folds: int) -> list[Split]:
    """Test on the latest fifth, or on `folds` spans of the later half, and train on all that came before."""
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 2:
        raise DatasetError(f"{dataset.name}: the rows to split by time all share one time")
    share_before = counts.cumsum()[:-1] / len(times)  # at each change of time
    wanted = np.linspace(1 - 1 / PARTS if folds == 1 else 0.5, 1, folds, endpoint=False)
    starts = np.unique([moments[1 + np.abs(share_before - share).argmin()] for share in wanted])
    return [
        Split(rows[times < start], rows[(start <= times) & (times < end)])
        for start, end in pairwise([*starts, moments[-1] + 1])
    ]
