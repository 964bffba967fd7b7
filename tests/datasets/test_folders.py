import numpy as np
import pytest
from array_files import write_npy
from table_files import write

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.loading import load_dataset, load_unlabelled
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema

AUDIO, Y = np.arange(12.0).reshape(4, 3), np.arange(4) % 2
TABLES = {"clinical": "age\n30\n40\n50\n60\n", "labels": "label\n0\n1\n0\n1\n"}


@pytest.mark.parametrize(
    ("arrays", "tables", "views", "message"),
    [
        ({"audio": AUDIO, "y": Y}, ["clinical"], (), "clinical.csv is not .npy"),
        ({"audio": AUDIO}, ["labels"], (), "labels.csv is not .npy"),
        ({"audio": AUDIO}, ["labels"], ("audio",), "labels.csv is not .npy"),
        ({"view": {"audio": AUDIO}}, ["clinical", "labels"], (), "audio.npy is not CSV or TSV"),
    ],
)
def test_a_file_in_another_format_is_refused(tmp_path, arrays, tables, views, message):
    write(write_npy(tmp_path, arrays), **{name: TABLES[name] for name in tables})
    with pytest.raises(DatasetError, match=message):
        load_dataset(tmp_path, Roles(views=views))


@pytest.mark.parametrize("view", ["audio", "clinical"])
def test_the_named_views_choose_the_format(tmp_path, view):
    write(write_npy(tmp_path, {"audio": AUDIO, "y": Y}), **TABLES)
    dataset = load_dataset(tmp_path, Roles(views=(view,)))
    assert list(dataset.views) == list(load_unlabelled(tmp_path, Schema.of(dataset)).views) == [view]


def test_a_view_to_predict_is_not_lost_in_another_format(tmp_path):
    write(write_npy(tmp_path, {"audio": AUDIO}), **TABLES)
    with pytest.raises(DatasetError, match=r"clinical\.csv is not \.npy"):
        load_unlabelled(tmp_path, Schema({"audio": 3, "clinical": 1}))


def test_a_copy_in_another_format_does_no_harm(tmp_path):
    assert load_dataset(write(write_npy(tmp_path, {"audio": AUDIO, "y": Y}), audio="")).widths == (3,)
