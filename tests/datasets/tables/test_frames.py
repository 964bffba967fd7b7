import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import read_sensors

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.schema import Schema
from viewbench.datasets.tables import read_frames


def test_frames_equal_files(tmp_path):
    vibration = pd.DataFrame(
        {"id": [7, 8, 10], "rms": [0.25, None, -1234.5], "mode": ["load", "idle", "idle"]}
    )
    data = read_frames({"heat": np.array([[45], [61], [nan]]), "vibration": vibration}, ["ok", "worn", "ok"])
    assert data.fingerprint == read_sensors(tmp_path).fingerprint


def test_every_dtype_is_read_and_aligned_again():
    frame = pd.DataFrame(
        {
            "gear": pd.Categorical([2, None]),
            "count": pd.array([None, 3], "Int64"),
            "on": [True, False],
            "mixed": pd.Series([1.5, None], dtype=object),
            0: pd.arrays.SparseArray([0.0, 4.0]),
        }
    )
    data = read_frames({"a": frame}, [0, 1])
    assert_array_equal(data.views["a"], [[1, nan, 1, 1.5, 0], [nan, 3, 0, nan, 4]])
    shuffled = frame.astype({"gear": float}).iloc[:, ::-1]
    assert_array_equal(Schema.of(data).align([shuffled])["a"], data.views["a"])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"x": [1, "broken"]}), "view 'a', column 'x', row 2: 'broken' .* dtype category"),
        (pd.DataFrame({"x": [1, np.inf]}), "row 2: 'inf' is infinite"),
        (pd.DataFrame({"x": [1, 2]}, index=[1, 0]), "in different orders"),
        (pd.DataFrame([[1, 2]] * 2, columns=["x", "x"]), "several columns named 'x'"),
        (pd.DataFrame({"id": [1, 2]}), "no feature columns"),
        (pd.DataFrame({"x": []}), "no rows"),
        (pd.DataFrame({"x": [1, 2, 3]}), "3 rows, but there are 2 labels"),
    ],
)
def test_a_faulty_frame_is_refused(frame, message):
    with pytest.raises(DatasetError, match=message):
        read_frames({"a": frame}, pd.Series([0, 1]))
