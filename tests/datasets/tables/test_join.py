import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import write

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables import read_tables

LABELS = "label\nok\nworn\nok\n"


@pytest.mark.parametrize(
    ("files", "roles"),
    [
        ({"labels": LABELS, "a": "x\n1\n2\n3\n"}, {}),
        ({"labels": LABELS, "a": ",x\n0,1\n1,2\n2,3\n"}, {}),
        ({"labels": ",label\np,ok\nq,worn\nr,ok\n", "a": ",x\nr,3\np,1\nq,2\n"}, {}),
        ({"labels": ",label\n0,ok\n1,worn\n2,ok\n", "a": ",x\n2,3\n0,1\n1,2\n"}, {}),
        ({"labels": "index,label\n0,ok\n1,worn\n2,ok\n", "a": "index,x\n0,1\n1,2\n2,3\n"}, {}),
        ({"labels": "level_0,label\n4,ok\n6,worn\n9,ok\n", "a": "level_0,x\n9,3\n4,1\n6,2\n"}, {}),
        ({"labels": ",index,label\n0,4,ok\n1,6,worn\n2,9,ok\n", "a": ",index,x\n0,9,3\n1,4,1\n2,6,2\n"}, {}),
        ({"labels": "run,label\n9,ok\n10,worn\n11,ok\n", "a": "Run,x\n11,3\n9,1\n10,2\n"}, {"id": "run"}),
    ],
)
def test_rows_are_matched_by_position_index_or_named_id(tmp_path, files, roles):
    data = read_tables(write(tmp_path, **files), Roles(**roles))
    assert (data.views["a"].tolist(), data.labels.tolist()) == ([[1], [2], [3]], [0, 1, 0])


def test_a_time_column_can_be_the_id_too(tmp_path):
    write(tmp_path, labels="time,label\n5,a\n7,b\n", a="time,x\n7,2\n5,1\n")
    data = read_tables(tmp_path, Roles(id="time"))
    assert (data.views["a"].tolist(), data.times.tolist()) == ([[1], [2]], [0, 1])


def test_without_ids_a_row_of_blank_cells_is_a_missing_view(tmp_path):
    data = read_tables(write(tmp_path, labels=LABELS, a="x,y\n1,1\n,\n3,3\n", b="z\n\n5\n6\n"), Roles())
    assert_array_equal(data.views["a"][:, 0], [1, nan, 3])
    assert_array_equal(data.views["b"][:, 0], [nan, 5, 6])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "x\n1\n2\n"}, "labels.csv has 3 rows and a.csv has 2"),
        ({"a": ",x\n0,1\n1,2\n", "labels": ",label\n0,a\n1,b\n2,a\n"}, "has 3 rows and a.csv has 2"),
        ({"a": "run,x\n1,0\n2,0\n3,0\n", "b": "run,y\n3,0\n2,0\n1,0\n"}, "'run', which seems to identify"),
        ({"a": "run,x\n1,0\n2,0\n3,0\n", "b": "run,y\n1,0\n2,0\n3,0\n"}, "'run', which seems to identify"),
        (
            {"a": "time,x\n1,0\n2,0\n3,0\n", "b": "time,y\n4,0\n5,0\n6,0\n"},
            "'4' differs from this sample's time",
        ),
        ({"a": "sample_id,x\n3,0\n2,0\n1,0\n"}, "'sample_id' looks like an ID"),
    ],
)
def test_positions_that_cannot_be_trusted_are_refused(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        read_tables(write(tmp_path, **{"labels": LABELS} | files), Roles())
