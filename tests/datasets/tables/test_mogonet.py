import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import write

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema
from viewbench.datasets.tables import read_tables, read_unlabelled_tables

FILES = {
    "1_tr": "1,2\n3,4\n",
    "1_te": "5,6\n",
    "1_featname": "A2M|2\nABAT|18\n",
    "labels_tr": "1.000e+00\n0.000e+00\n",
    "labels_te": "1.000e+00\n",
}


def test_the_split_and_feature_names_are_kept(tmp_path):
    data = read_tables(write(tmp_path, **FILES), Roles())
    assert data.views["1"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (data.labels.tolist(), data.classes) == ([1, 0, 1], ("0", "1"))
    assert (data.given_test.tolist(), data.columns) == ([False, False, True], {"1": ("A2M|2", "ABAT|18")})


@pytest.mark.parametrize("view", ["1", "mrna"])
def test_test_rows_alone_can_be_predicted(tmp_path, view):
    new = read_unlabelled_tables(write(tmp_path, **{"1_te": "5,6\n"}), Schema({view: 2}))
    assert (new.ids.tolist(), new.views[view].tolist()) == (["1"], [[5, 6]])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1_te": "5,6\n7,8\n"}, "1_te has 2 rows, but labels_te has 1"),
        ({"1_te": "5\n"}, "1_tr has 2 columns, but 1_te has 1"),
        ({"1_te": "5,x\n"}, "1_te.csv, column '2', row 1: 'x' is not a number"),
        ({"labels_te": "NA\n"}, "labels_te.csv, .* row 1: 'NA' may be a name or a blank"),
        ({"1_featname": "a\n"}, "1 names for 2 columns"),
        ({"2_tr": "1\n2\n"}, "2_te.csv is missing"),
    ],
)
def test_parts_that_do_not_fit_are_refused(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        read_tables(write(tmp_path, **FILES | files), Roles())


@pytest.mark.parametrize(
    ("roles", "message"),
    [(Roles(missing=("-999",)), "row 1: .* stands for a blank"), (Roles(ignore=("x",)), "no named columns")],
)
def test_settings_are_never_without_effect(tmp_path, roles, message):
    with pytest.raises(DatasetError, match=message):
        read_tables(write(tmp_path, **FILES | {"labels_te": "-9.990e+02\n"}), roles)


@pytest.mark.skipif("VIEWBENCH_DATA" not in os.environ, reason="VIEWBENCH_DATA is unset")
def test_rosmap_equals_what_numpy_reads():
    folder = Path(os.environ["VIEWBENCH_DATA"], "ROSMAP")
    data = read_tables(folder, Roles())
    assert (len(data), data.widths) == (351, (200, 200, 200))
    assert_array_equal(data.views["3"][data.given_test], np.loadtxt(folder / "3_te.csv", "f4", delimiter=","))
    assert_array_equal(data.labels[~data.given_test], np.loadtxt(folder / "labels_tr.csv"))
