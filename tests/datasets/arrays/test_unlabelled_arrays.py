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
        {"X1": A, "X2": B},
    ],
    ids=["by name", "by number"],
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
