import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse
from table_files import read_sensors

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema

SCHEMA = Schema({"b": 3, "a": 1}, {"b": {"t": (), "T": (), "mode": ("idle",)}})


def test_json_keeps_everything_in_order(tmp_path):
    schema = Schema.of(read_sensors(tmp_path, {"views": ("vibration", "heat"), "missing": ("-999",)}))
    loaded = Schema.from_json(json.loads(json.dumps(schema.to_json(), sort_keys=True)))
    assert loaded == schema
    assert (list(loaded.widths), list(loaded.sources["vibration"])) == (
        ["vibration", "heat"],
        ["rms", "mode"],
    )


def test_damaged_json_is_refused():
    with pytest.raises(DatasetError, match="damaged"):
        Schema.from_json({"views": [{"name": "a"}]})


@pytest.mark.parametrize(
    "views",
    [
        [[[1, 2, 1]], None],
        {"B": sparse.csr_array([[1, 2, 1]])},
        {"b": pd.DataFrame({"Mode": ["idle"], "T": [2], "spare": ["x"], "t": [1]})},
    ],
)
def test_views_and_columns_are_matched_by_name(views):
    aligned = SCHEMA.align(views)
    assert list(aligned) == ["b", "a"]
    assert_array_equal(aligned["b"], np.float32([[1, 2, 1]]), strict=True)
    assert_array_equal(aligned["a"], np.float32([[nan]]), strict=True)


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ({"c": [[1]]}, "unknown view 'c'"),
        ([[[1]]], "1 views given"),
        (np.ones((2, 4)), "give a list or dict"),
        ({"a": [[1, 2]]}, r"takes \(rows, 1\)"),
        ({"a": [[np.inf]]}, "infinite"),
        ({"a": [[1], [nan]]}, "row 2 has no value in any view"),
        ({"a": [[1], [2]], "b": [[1, 2, 1]]}, "differ in their number of rows"),
        ({"b": pd.DataFrame({"t": [1], "mode": ["idle"]})}, "lacks column 'T'"),
        ({}, "no rows"),
    ],
)
def test_views_that_do_not_fit_are_refused(views, message):
    with pytest.raises(DatasetError, match=message):
        SCHEMA.align(views)


def test_arrays_are_aligned_without_pandas():
    code = "from viewbench.datasets.schema import Schema; Schema({'a': 1}).align([[[1]]]); import sys"
    subprocess.run([sys.executable, "-P", "-c", code + "; assert 'pandas' not in sys.modules"], check=True)


@pytest.mark.parametrize(("column", "role"), [("id", None), ("ID", None), ("Serial", "serial")])
def test_frames_with_ids_in_different_orders_are_refused(column, role):
    schema = Schema({"a": 1, "b": 1}, {"a": {"x": ()}, "b": {"x": ()}}, Roles(id=role))
    frame = pd.DataFrame({column: [7, 8], "x": [1, 2]})
    assert schema.align([frame, frame.set_axis([1, 0])])["b"].tolist() == [[1], [2]]
    with pytest.raises(DatasetError, match="in different orders"):
        schema.align([frame, frame[::-1].reset_index(drop=True)])
