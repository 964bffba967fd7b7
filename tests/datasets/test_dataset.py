import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from viewbench.datasets.dataset import Dataset, DatasetError

VALUES = np.array([[1, 0], [0, 200], [3, 4]])
LABELS = ["b", "a", "b"]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        sparse.csc_array,
        sparse.lil_matrix,
        pd.DataFrame,
        lambda values: pd.DataFrame(values, dtype="Int64"),
        lambda values: values.astype(np.uint8),
        lambda values: values.astype(">f4"),
        lambda values: values[:, None, :],
    ],
)
def test_any_array_becomes_contiguous_float32(form):
    dataset = Dataset.from_arrays([form(VALUES)], LABELS)
    view = dataset.views["view1"]
    assert (view.dtype, view.flags.c_contiguous, view.tolist()) == (np.float32, True, VALUES.tolist())
    assert (dataset.labels.tolist(), dataset.classes) == ([1, 0, 1], ("a", "b"))


def test_every_kind_of_blank_has_one_fingerprint_and_the_input_is_left_alone():
    negative = np.where(VALUES == 0, -np.nan, VALUES).astype(np.float32)
    nullable = pd.DataFrame(VALUES, dtype="Int64").replace(0, pd.NA)
    forms = [np.abs(negative), negative, np.ma.masked_equal(VALUES, 0), nullable]
    assert len({Dataset.from_arrays([form], LABELS).fingerprint for form in forms}) == 1
    assert np.signbit(negative[0, 1])


def test_the_fingerprint_follows_values_and_not_names():
    plain = Dataset.from_arrays([VALUES], LABELS).fingerprint
    assert Dataset.from_arrays({"other": VALUES}, [7, 3, 7], name="other").fingerprint == plain
    assert Dataset.from_arrays([VALUES + 1], LABELS).fingerprint != plain
    assert Dataset.from_arrays([VALUES], LABELS, groups=[0, 0, 1]).fingerprint != plain


@pytest.mark.parametrize(
    "times",
    [[10, 9.5, 10], ["2024-10-01", "2024-09-30T23:00", "2024-10-01"], pd.to_datetime([5, 4, 5], utc=True)],
)
def test_times_become_ranks(times):
    assert Dataset.from_arrays([VALUES], LABELS, times=times).times.tolist() == [1, 0, 1]


def test_a_float32_view_is_checked_without_a_copy():
    view = np.ones((4000, 2000), dtype=np.float32)
    tracemalloc.start()
    dataset = Dataset.from_arrays([view], np.arange(4000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(dataset.views["view1"], view)
    assert peak < view.nbytes / 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"views": []}, "list or dict of one or more arrays"),
        ({"views": VALUES}, "list or dict"),
        ({"views": [VALUES[:2]]}, "'view1' has 2 rows, but there are 3 labels"),
        ({"views": [VALUES[:, :0]]}, "no columns"),
        ({"views": [[[1], [2, 3], [4]]]}, "not an array of numbers"),
        ({"views": [VALUES * 1j]}, "real numbers"),
        ({"views": [["x", "y", "z"]]}, "real numbers"),
        ({"views": {"load": [1, 2, -np.inf]}}, "'load', row 3, column 1: the value is infinite"),
        ({"views": [VALUES * 1e37]}, "row 2, column 2: .* beyond float32"),
        ({"views": [sparse.csr_array(VALUES * 1e37)]}, "row 2, column 2: .* beyond float32"),
        ({"views": [sparse.coo_array((3, 10**10))]}, "the limit is"),
        ({"views": [[1, np.nan, 3], [np.nan, np.nan, 1]]}, "row 2 has no view at all"),
        ({"labels": [1, 1, 1]}, "at least two classes"),
        ({"groups": [1, 2]}, "one group for each of 3 rows"),
        ({"groups": [1, np.nan, 2]}, "row 2 is blank"),
        ({"times": ["3/1/2020", "4/1/2020", "soon"]}, "times cannot be used"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(change, message):
    with pytest.raises(DatasetError, match=message):
        Dataset.from_arrays(**{"views": [VALUES], "labels": LABELS} | change)
