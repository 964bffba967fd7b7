import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import SENSORS, read_sensors, read_wide, write

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema
from viewbench.datasets.tables import read_tables, read_unlabelled_tables


def test_a_folder_is_joined_on_its_ids(tmp_path):
    data = read_sensors(tmp_path)
    assert data.ids.tolist() == ["007", "008", "010"]
    assert (data.labels.tolist(), data.classes) == ([0, 1, 0], ("ok", "worn"))
    assert data.columns == {"heat": ("mean",), "vibration": ("rms", "mode=idle", "mode=load")}
    assert_array_equal(data.views["heat"], [[45], [61], [nan]])
    assert_array_equal(data.views["vibration"], [[0.25, 0, 1], [nan, 1, 0], [-1234.5, 1, 0]])


def test_a_wide_table_equals_its_folder(tmp_path):
    text = "vibration.rms,ID,vibration.mode,Heat.mean,Label\n,008,idle,61,worn\n.25,007,load,45,ok\n"
    wide = read_wide(tmp_path, text + "-1234.5,010,idle,,ok\n")
    assert wide.fingerprint == read_sensors(tmp_path / "folder").fingerprint


def test_tables_equal_the_arrays_they_were_saved_from(tmp_path):
    views, labels, groups = (
        list(np.random.default_rng(0).normal(size=(11, 24, 2))),
        [0, 1] * 12,
        [*range(12)] * 2,
    )
    for number, view in enumerate(views, 1):
        pd.DataFrame(view).to_csv(tmp_path / f"view{number}.csv", index_label="id")
    pd.DataFrame({"label": labels, "group": groups}).to_csv(tmp_path / "labels.csv", index_label="id")
    expected = Dataset.from_arrays(views, labels, groups=groups)
    assert read_tables(tmp_path, Roles()).fingerprint == expected.fingerprint


def test_roles_and_indexes_never_become_features(tmp_path):
    data = read_sensors(
        tmp_path,
        labels="id,fault,unit,notes\n007,ok,a,new\n008,worn,b,\n010,ok,a,\n",
        heat=",index,id,mean,fault,label,unit,Time\n0,4,008,61,worn,1,b,5\n1,2,007,45,ok,0,a,9\n2,7,010,1,,0,a,5\n",
        roles={"label": "fault", "group": "unit"},
    )
    assert data.columns["heat"] == ("mean",)
    assert (data.groups.tolist(), data.times.tolist()) == ([0, 1, 0], [1, 0, 0])


def test_a_views_copy_of_a_role_is_no_feature(tmp_path):
    assert read_wide(tmp_path, "label,a.label,a.x\n0,0,5\n1,1,6\n").columns == {"a": ("x",)}


def test_a_labels_file_needs_no_column_called_label(tmp_path):
    data = read_sensors(tmp_path, labels="id,y\n007,1.0\n008,10\n010,2\n", heat="id,Y,mean\n007,1,45\n")
    assert (data.classes, data.columns["heat"]) == (("1", "2", "10"), ("mean",))


def test_a_feature_may_share_its_name_with_the_label(tmp_path):
    data = read_sensors(tmp_path, labels="id,y\n007,0\n008,1\n010,0\n", heat="id,x,y\n007,1,0.5\n")
    assert data.columns["heat"] == ("x", "y")
    wide = read_wide(tmp_path, "y,a.x,a.y,b.y\n0,1,5,0\n1,1,6,1.0\n", label="y")
    assert wide.columns == {"a": ("x", "y")}


def test_what_pandas_saves_by_default_is_read(tmp_path):
    pd.DataFrame([[0.5, 1], [2, 3]]).to_csv(tmp_path / "a.csv")
    pd.Series([1, 0]).to_csv(tmp_path / "labels.csv")
    data = read_tables(tmp_path, Roles())
    assert (data.views["a"].tolist(), data.labels.tolist()) == ([[0.5, 1], [2, 3]], [1, 0])


def test_settings_come_from_the_file_and_flags_win(tmp_path):
    (tmp_path / "dataset.toml").write_text('label = "absent"\nignore = ["vibration.mode"]\nmissing = ["45"]')
    data = read_sensors(tmp_path, {"label": "label", "views": ("vibration", "HEAT")})
    assert data.columns == {"vibration": ("rms",), "heat": ("mean",)}
    assert list(data.views) == ["vibration", "heat"]
    assert_array_equal(data.views["heat"], [[nan], [61], [nan]])


def test_a_view_that_is_left_out_still_gives_its_groups(tmp_path):
    data = read_sensors(tmp_path, {"views": ("vibration",)}, heat="id,group,x\n007,a,1\n008,b,1\n010,a,1\n")
    assert (list(data.views), data.groups.tolist()) == (["vibration"], [0, 1, 0])


def test_an_ignored_column_may_be_in_a_view_that_is_left_out(tmp_path):
    assert read_sensors(tmp_path, {"views": ("vibration",), "ignore": ("mean",)}).widths == (3,)


def test_a_column_ignored_with_its_view_has_no_role_and_no_say_on_the_decimal_mark(tmp_path):
    heat = "id;firmware;time;group;mean\n007;1.2;1;a;4,5\n008;1.2;2;b;6,5\n010;1.2;3;c;7,5\n"
    data = read_sensors(tmp_path, {"ignore": ("heat.firmware", "heat.time", "Heat.group")}, heat=heat)
    assert (data.views["heat"].tolist(), data.groups, data.times) == ([[4.5], [6.5], [7.5]], None, None)
    wide = read_wide(tmp_path, "label;a.firmware;a.x\n0;1.2;4,5\n1;1.2;6,5\n", ignore=("firmware",))
    assert wide.views["a"].tolist() == [[4.5], [6.5]]


def test_categorical_labels_keep_their_spelling(tmp_path):
    data = read_wide(tmp_path, "label,a.x\n1.10,1\n1.1,2\n", categorical=("label",))
    assert (data.classes, data.labels.tolist()) == (("1.1", "1.10"), [1, 0])


def test_incomplete_rows_are_skipped_on_request(tmp_path):
    labels = "id,label\n007,ok\n008,worn\n011,ok\n"
    assert read_sensors(tmp_path, {"incomplete": "skip"}, labels=labels).ids.tolist() == ["007", "008"]


def test_a_label_called_na_is_a_class_on_request(tmp_path):
    assert read_wide(tmp_path, "label,a.x\nNA,1\nEU,2\n", categorical=("label",)).classes == ("EU", "NA")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"heat": "id,x\n007,1\n\n007,2\n"}, "heat.csv, column 'id', row 4: '007' is a duplicate .* row 2"),
        ({"heat": "id,mean\n,1\n"}, "heat.csv, column 'id', row 2: a blank cell"),
        ({"heat": "id,mean\n7,1\n"}, "ID '7' is spelled '007' in another file"),
        ({"roles": {"group": "unit"}}, "no group column 'unit'"),
        ({"heat": "mean\n1\n2\n3\n"}, "heat.csv has no column 'id'"),
        ({"heat": "id,mean\n007,1\n099,1\n"}, "heat.csv, row 3: ID '099' has no label"),
        ({"heat": "id,label,mean\n008,ok,1\n"}, "heat.csv, column 'label', row 2: 'ok' differs"),
        ({"heat": "id,group,mean\n007,a,1\n"}, "ID '008' has no group"),
        ({"heat": "id,mean,\n007,1,5\n"}, "row 2: '5' is in a column that has no name"),
        ({"labels": SENSORS["labels"] + "011,ok\n"}, "labels.csv, row 5: ID '011' has no value in any view"),
        ({"labels": "id,label\n007,ok\n008,\n010,worn\n"}, "labels.csv, row 3: ID '008' has no label"),
        ({"labels": "id,label\n007,ok\n008,NA\n010,ok\n"}, "row 3: 'NA' may be a name or a blank"),
        ({"labels": "id,label\n007,ok\n008,OK\n010,ok\n"}, "row 3: 'OK' is also spelled 'ok'"),
        ({"labels": "id,label\n007,0.1\n008,0.2\n010,0.3\n"}, "labels.csv, column 'label': .* continuous"),
        ({"labels": "id,label\n007,a\n008,a\n010,a\n"}, "at least two classes"),
        ({"labels": "id,a,b\n007,1,2\n"}, "no column named label"),
        ({"roles": {"views": ("sound",)}}, "no view 'sound'"),
        ({"roles": {"categorical": ("mood",)}}, "no column 'mood'"),
        ({"roles": {"ignore": ("mood",), "views": ("heat",)}}, "no column 'mood'"),
    ],
)
def test_a_faulty_folder_is_refused(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        read_sensors(tmp_path, **files)


@pytest.mark.parametrize(
    ("name", "message"),
    [("sound.xlsx", "is not CSV"), ("sound.npz", "is not CSV"), ("heat.tsv", "the same view")],
)
def test_a_file_that_would_go_unread_is_refused(tmp_path, name, message):
    (tmp_path / name).touch()
    with pytest.raises(DatasetError, match=message):
        read_sensors(tmp_path)


@pytest.mark.parametrize(
    ("column", "message"),
    [("subject", "belongs to no view"), ("a.time", "name it with --time"), ("a.label", "cannot be")],
)
def test_a_wide_tables_stray_column_is_refused(tmp_path, column, message):
    with pytest.raises(DatasetError, match=message):
        read_wide(tmp_path, f"label,a.x,{column}\n0,1,2\n1,3,4\n")


def as_csv(rows, separator, decimal, newline, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    for row in rows:
        writer.writerow(
            c if isinstance(c, str) else f"{c:.9e}".replace(".", decimal).replace("nan", "") for c in row
        )
    return text.getvalue()


NAMES = st.text('aé中 ,;"|=0.', max_size=4).map("n{}n".format)
SPELLINGS = st.tuples(
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(NAMES, min_size=2, max_size=8, unique=True), st.data())
def test_any_order_and_spelling_of_a_folder_reads_back(ids, data):
    ids = sorted(ids, key=lambda name: (len(name), name))
    finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
    a = data.draw(arrays(np.float32, (len(ids), 2), elements=finite))
    b = data.draw(arrays(np.float32, (len(ids), 3), elements=finite | st.just(nan)))
    labels = [("worn; badly", 'ok, "new"')[i % 2] for i in range(len(ids))]
    tables = {"a": (["x", "y"], a), "b": (["x", "y", "z"], b), "labels": (["label"], [[v] for v in labels])}
    files = {}
    for name, (header, cells) in tables.items():
        rows = data.draw(st.permutations([[id_, *row] for id_, row in zip(ids, cells, strict=True)]))
        files[name] = as_csv([["id", *header], *rows], *data.draw(SPELLINGS))
    with tempfile.TemporaryDirectory() as folder:
        read = read_tables(write(Path(folder), **files), Roles())
        new = read_unlabelled_tables(Path(folder), Schema.of(read))
    assert read.ids.tolist() == ids
    assert [read.classes[label] for label in read.labels] == labels
    for name, matrix in {"a": a, "b": b}.items():
        assert_array_equal(read.views[name], matrix)
        assert_array_equal(new.views[name], matrix[[ids.index(id_) for id_ in new.ids]])
