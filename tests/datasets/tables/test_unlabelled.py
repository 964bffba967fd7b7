import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import read_sensors, write

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.schema import Schema
from viewbench.datasets.tables import read_unlabelled_tables


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return Schema.of(read_sensors(tmp_path_factory.mktemp("training"), {"missing": ("-999",)}))


def test_one_row_is_read_by_name_with_an_absent_view(tmp_path, schema):
    write(tmp_path, vibration="Mode;label;notes;RMS;id\nLOAD;;5 kg;0,5;001\n", labels="")
    new = read_unlabelled_tables(tmp_path, schema)
    assert (new.ids.tolist(), list(new.views)) == (["001"], ["heat", "vibration"])
    assert_array_equal(new.views["vibration"], [[0.5, 0, 1]])
    assert_array_equal(new.views["heat"], [[nan]])


def test_a_wide_table_keeps_its_order_and_reports_new_categories(tmp_path, schema, caplog):
    write(tmp_path, new="id,vibration.rms,vibration.mode,heat.mean\nz,1,purge,-999\na,2,,50\n")
    new = read_unlabelled_tables(tmp_path / "new.csv", schema)
    assert new.ids.tolist() == ["z", "a"]
    assert_array_equal(new.views["vibration"], [[1, 0, 0], [2, nan, nan]])
    assert_array_equal(new.views["heat"], [[nan], [50]])
    assert "has not seen 'purge'" in caplog.text


def test_types_come_from_the_schema(tmp_path):
    schema = Schema({"a": 2}, {"a": {"gear": ("1", "2")}})
    new = read_unlabelled_tables(write(tmp_path, a="gear\n2.0\n"), schema)
    assert (new.ids.tolist(), new.views["a"].tolist()) == (["1"], [[0, 1]])


def test_a_model_without_column_names_takes_columns_in_order(tmp_path):
    new = read_unlabelled_tables(write(tmp_path, a="id,q,label,p\n7,1,0,2\n"), Schema({"a": 2}))
    assert new.views["a"].tolist() == [[1, 2]]


def test_new_data_has_its_own_settings(tmp_path, schema):
    (write(tmp_path, heat="run;mean\nr1;1,234\n") / "dataset.toml").write_text('decimal = "."\nid = "run"')
    new = read_unlabelled_tables(tmp_path, schema)
    assert (new.ids.tolist(), new.views["heat"].tolist()) == (["r1"], [[1234]])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"vibration": "id,rms\n1,2\n"}, "vibration.csv lacks column 'mode'"),
        ({"heat": "id,mean\n1,warm\n"}, "heat.csv, column 'mean', row 2: 'warm' is not a number"),
        ({"heat": "id,mean\n1,5\n2,\n"}, "heat.csv, row 3: ID '2' has no value in any view"),
        ({"heat": "id,mean\n01,5\n", "vibration": "id,rms,mode\n1,2,idle\n"}, "'1' is spelled '01'"),
        ({"heat": "id,mean\n1,5\n", "vibraton": "id,rms,mode\n1,2,idle\n"}, "'vibration' under another name"),
        ({"sound": "id,x\n1,2\n"}, "none of the model's views"),
        ({"wide": "heat_mean,vibration.rms,vibration.mode\n1,2,idle\n"}, "'heat' under another name"),
    ],
)
def test_rows_that_do_not_fit_are_refused(tmp_path, schema, files, message):
    path = write(tmp_path, **files) / ("wide.csv" if "wide" in files else "")
    with pytest.raises(DatasetError, match=message):
        read_unlabelled_tables(path, schema)


@pytest.mark.parametrize("rows", ["CA,1 ID,2 CA,3", "ID,0 CA,1", "CA,NA ID,NA CA,1", "CA,1 ID,NA"])
def test_a_cell_that_says_id_is_no_header(tmp_path, rows):
    write(tmp_path, new="\n".join(["g.state,g.x", *rows.split()]))
    new = read_unlabelled_tables(
        tmp_path / "new.csv", Schema({"g": 3}, {"g": {"state": ("CA", "ID"), "x": ()}})
    )
    assert new.views["g"][:, 1].tolist() == [row.startswith("ID") for row in rows.split()]
