import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import read_column

from viewbench.datasets.dataset import DatasetError


def test_text_is_one_hot_and_a_blank_is_nan(tmp_path):
    data = read_column(tmp_path, ["é", "None", "", "e\u0301 ", "NA", "-"])
    assert data.columns["a"] == ("x=-", "x=None", "x=é")
    assert_array_equal(data.views["a"], [[0, 0, 1], [0, 1, 0], [nan] * 3, [0, 0, 1], [nan] * 3, [1, 0, 0]])


@pytest.mark.parametrize("name", ["x", "a.x"])
def test_a_listed_column_is_categorical_whatever_it_holds(tmp_path, name):
    data = read_column(tmp_path, ["1", "1.0", "3+", "NA", "aa", "Aa"], categorical=(name,))
    assert data.columns["a"] == ("x=1", "x=3+", "x=Aa", "x=NA", "x=aa")
    assert data.views["a"].argmax(axis=1).tolist() == [0, 0, 1, 3, 4, 2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "broken"], "wide.csv, column 'a.x', row 4: 'broken' is not a number"),
        (["broken", "broken", "2"], "row 4: '2' is a number in a column of text"),
        (["5 kg", "5 kg", "7 kg"], "row 2: '5 kg' is not a number"),
        (["(5)", "(5)", "7"], r"row 2: '\(5\)' is not a number"),
        (["2024-01-31", "2024-01-31"], "row 2: '2024-01-31' is not a number"),
        ([f"note {i}" for i in range(9)], "9 different texts, like IDs or free text"),
        (["idle", "idle", "Idle."], r"row 4: 'Idle\.' is also spelled 'idle'"),
    ],
)
def test_text_that_is_no_category_is_refused(tmp_path, cells, message):
    with pytest.raises(DatasetError, match=message):
        read_column(tmp_path, cells)


@pytest.mark.parametrize("name", ["a.machine_id", "a.patientID"])
def test_a_column_named_like_an_id_is_a_feature_only_if_it_holds_fractions(tmp_path, name):
    assert read_column(tmp_path, ["0.5", "2"], name).widths == (1, 1)
    with pytest.raises(DatasetError, match="looks like an ID"):
        read_column(tmp_path, ["1", "2"], name)
