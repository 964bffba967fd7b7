import numpy as np
import pandas as pd
import pytest

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.labels import encode_labels


@pytest.mark.parametrize(
    ("values", "positions", "classes"),
    [
        ([10.0, 2, -1], [2, 1, 0], ("-1", "2", "10")),
        (["1", "1.0", "1e1", "2"], [0, 0, 2, 1], ("1", "2", "10")),
        (np.float32([0.014, 0.007] * 2), [1, 0, 1, 0], ("0.007", "0.014")),
        ([2**53 + 1, 2**53], [1, 0], (str(2**53), str(2**53 + 1))),
        (["010", "007"], [1, 0], ("007", "010")),
        (["worn ", "None", "worn"], [1, 0, 1], ("None", "worn")),
        (np.array(["é".encode(), b"a"], dtype=object), [1, 0], ("a", "é")),
        ([True, False], [1, 0], ("False", "True")),
    ],
)
def test_labels_become_positions_and_names(values, positions, classes):
    encoded, names = encode_labels(values)
    assert (encoded.tolist(), names) == (positions, classes)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        *[(["a", blank], "row 2 is blank") for blank in (None, " ", pd.NA)],
        ([1, np.nan], "row 2 is blank"),
        ([1, np.inf], "infinity"),
        (np.linspace(0, 1, 50), "continuous"),
        ([b"\xe9", b"a"], "not UTF-8"),
        ([[0, 1]], "one value per row"),
    ],
)
def test_values_that_are_no_classes_are_refused(values, message):
    with pytest.raises(DatasetError, match=message):
        encode_labels(values)


def test_numbers_as_names_keep_their_spelling_and_numeric_order():
    encoded, names = encode_labels(["10", "1.10", "2", "1.1"], as_names=True)
    assert (encoded.tolist(), names) == ([3, 1, 2, 0], ("1.1", "1.10", "2", "10"))
