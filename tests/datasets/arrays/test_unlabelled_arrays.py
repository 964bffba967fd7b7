import numpy as np
import pytest
from array_files import write_npy, write_npz, write_v5, write_v73

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.loading import load_dataset, load_unlabelled
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema

A, B = np.split(np.random.default_rng(0).random((6, 10), dtype=np.float32), [4], axis=1)
SCHEMA = Schema({"audio": 4, "video": 6})


@pytest.mark.parametrize("write", [write_v5, write_v73, write_npz, write_npy])
@pytest.mark.parametrize("rows", [1, 4, 6])
@pytest.mark.parametrize(
    "contents",
    [
        {"video": B, "audio": A, "other": -A, "y": np.arange(6) % 2},
        {"Audio": A, "video": B},
        {"X1": A, "X2": B},
    ],
    ids=["by name", "in another case", "by number"],
)
def test_views_are_matched(tmp_path, write, rows, contents):
    new = load_unlabelled(write(tmp_path, {name: array[:rows] for name, array in contents.items()}), SCHEMA)
    np.testing.assert_equal(new.views, {"audio": A[:rows], "video": B[:rows]})
    assert new.ids.tolist() == [str(row + 1) for row in range(rows)]


def test_columns_as_rows_with_ids_and_an_absent_view(tmp_path):
    new = load_unlabelled(write_v5(tmp_path, {"video": B[:3].T, "id": ["p", "q", "r"]}), SCHEMA)
    np.testing.assert_equal(new.views, {"audio": np.full((3, 4), np.nan), "video": B[:3]})
    assert new.ids.tolist() == ["p", "q", "r"]


@pytest.mark.parametrize("views", [(), ("X2",), ("video",)])
def test_the_training_file_gives_the_training_rows(tmp_path, views):
    contents = {"X": [A, np.where(B > 0.8, -1, B)], "view_names": ["audio", "video"], "y": np.arange(6) % 2}
    path = write_v5(tmp_path, contents)
    dataset = load_dataset(path, Roles(views=views, missing=("-1",)))
    np.testing.assert_equal(load_unlabelled(path, Schema.of(dataset)).views, dataset.views)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"audio": A[:5, :3]}, "the model takes the widths .* holds audio \\(5x3\\)"),
        ({"audio": B[:5], "video": A[:5]}, "view 'audio' has shape \\(5, 6\\)"),
        ({"microphone": A, "camera": B}, "its views are 'microphone', 'camera', but the model's are 'audio'"),
        ({"X1": A}, "its views are 'X1', but"),
    ],
)
def test_other_data_is_refused(tmp_path, contents, message):
    with pytest.raises(DatasetError, match=message):
        load_unlabelled(write_npz(tmp_path, contents), SCHEMA)


@pytest.mark.parametrize(
    ("schema", "names", "message"),
    [
        (Schema({"X1": 4, "X2": 4, "X3": 4}), "X0 X1 X2", "no view 'X3', but 'X0' has that view's width"),
        (Schema({"audio": 4, "video": 4}), "audio vidoe", "no view 'video', but 'vidoe'"),
        (Schema({"X2": 4, "X1": 4}), "view1 view2", "list them in the model's order"),
        (Schema({"b": 4, "a": 4}, roles=Roles(views=("b", "a"))), "X1 X2", "list them in the model's order"),
    ],
)
def test_a_view_that_could_reach_the_wrong_encoder_is_refused(tmp_path, schema, names, message):
    with pytest.raises(DatasetError, match=message):
        load_unlabelled(write_npz(tmp_path, dict.fromkeys(names.split(), A)), schema)


def test_settings_say_which_view_is_which(tmp_path):
    path, schema = write_npz(tmp_path, {"view1": A, "view2": -A}), Schema({"X2": 4, "X1": 4})
    path.with_suffix(".toml").write_text('views = ["view2", "view1"]')
    np.testing.assert_equal(load_unlabelled(path, schema).views, {"X2": -A, "X1": A})
    write_npz(tmp_path, {"X1": A, "other": -A}).with_suffix(".toml").write_text('ignore = ["other"]')
    assert np.isnan(load_unlabelled(path, schema).views["X2"]).all()


@pytest.mark.parametrize("rows", [1, 6])
def test_an_indicator_counts_in_a_file_that_lacks_a_view(tmp_path, rows):
    mask = np.array([[0, 1, 1], *[[1, 0, 1]] * 5])
    path = write_npz(tmp_path, {"a": A[:rows], "c": B[:rows], "mask": mask[:rows]})
    views = load_unlabelled(path, Schema({"a": 4, "b": 3, "c": 6})).views
    np.testing.assert_equal(views["a"], np.where(mask[:, :1], A, np.nan)[:rows])
    np.testing.assert_equal(views["c"], B[:rows])
    with pytest.raises(DatasetError, match="has not one column for each"):
        load_unlabelled(path, Schema({"c": 6, "b": 3, "a": 4}))
