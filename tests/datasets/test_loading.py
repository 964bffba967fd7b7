import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from viewbench.datasets.catalogue import CATALOGUE
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.loading import load_dataset, load_unlabelled
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import Schema


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("VIEWBENCH_OFFLINE", "1")


@cache
def real(pattern):
    """The published file that matches `pattern`, in the folder above $VIEWBENCH_DATA."""
    folder = os.environ.get("VIEWBENCH_DATA")
    if not folder or not (path := next(Path(folder).parent.glob(pattern), None)):
        pytest.skip(f"VIEWBENCH_DATA is unset, or {pattern} is not beside it")
    return load_dataset(path)


def layout(name):
    return real(f"layouts/{name}/*.mat")


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_a_catalogue_dataset_has_its_listed_shape(entry):
    if entry.status() not in ("embedded", "local"):
        pytest.skip("its files are not in VIEWBENCH_DATA")
    dataset = load_dataset(entry.name)
    assert (dataset.name, len(dataset), len(dataset.classes)) == (entry.name, entry.rows, entry.classes)
    assert tuple(dataset.views) == entry.views or not entry.views
    assert set(dataset.widths) >= set(entry.widths) - {0}


def test_breast_cancer_is_cut_into_its_three_statistics():
    dataset = load_dataset("breast_cancer")
    assert all(view in column for view, columns in dataset.columns.items() for column in columns)
    assert dict(zip(dataset.classes, np.bincount(dataset.labels), strict=True)) == {
        "benign": 357,
        "malignant": 212,
    }


def test_embedded_handwritten_is_the_published_file_to_five_digits():
    embedded, published = load_dataset("handwritten"), real("*/handwritten.mat")
    assert (embedded.labels == published.labels).all()
    for ours, theirs in zip(embedded.views.values(), published.views.values(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=5e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("leaves_data_truelabel_cols", "100Leaves"),
        ("msrc_fea_gt", "MSRC-v5"),
        ("3sources_sparse_extra_keys", "3Sources"),
    ],
)
def test_layouts_of_the_same_data_have_one_fingerprint(name, usual):
    assert layout(name).fingerprint == real(f"*/{usual}.mat").fingerprint


def test_handwritten_in_other_orders():
    usual, keyed, split = real("*/handwritten.mat"), layout("hw_X1_X6_rowlabel"), layout("hw_presplit_tmc")

    def table(dataset):
        views = sorted(dataset.views.values(), key=lambda view: view.shape[1])
        return sorted(row.tobytes() for row in np.column_stack([*views, dataset.labels]))

    assert table(usual) == table(keyed) == table(split)
    assert (keyed.widths, split.widths) == ((216, 76, 64, 6, 240, 47), usual.widths)
    assert split.given_test.tolist() == [False] * 1600 + [True] * 400


def test_cora_in_two_versions():
    old, new = layout("cora_named_keys_mixed_orientation"), layout("cora_v73_square")
    assert (old.widths, new.widths) == ((2708, 1433, 2706, 2706), (2708, 1433, 2708, 2708))
    assert (old.labels == new.labels).all()
    assert (old.views["coracontent"] == new.views["content"]).all()
    assert (old.views["corainbound"] == old.views["coraoutbound"]).all()
    assert (~new.views["inbound"].any(axis=1)).sum() == 1143
    assert new.classes[0] == "Neural_Networks"


@pytest.mark.parametrize(
    ("name", "rows", "widths", "absent"),
    [
        ("3sources_V1_V3_incomplete", 416, (3560, 3631, 3068), [64, 114, 122]),
        ("aloi_nan_missing_views", 1079, (64, 64, 77, 13), [55, 46, 47, 48]),
        ("bbcsport_sparse_cols_truelabel", 544, (3183, 3203), [0, 0]),
    ],
)
def test_absent_views_in_published_files(name, rows, widths, absent):
    dataset = layout(name)
    assert (len(dataset), dataset.widths) == (rows, widths)
    assert [np.isnan(view).all(axis=1).sum() for view in dataset.views.values()] == absent


def test_the_published_triplets_are_refused():
    with pytest.raises(DatasetError, match=r"length 600.*triplets.*X\{1\} \(48686x3\)"):
        layout("reuters_coo_triplets")


def test_some_views_of_a_catalogue_dataset():
    assert load_dataset("handwritten", Roles(views=("zernike", "pixels"))).widths == (47, 240)
    with pytest.raises(DatasetError, match="no view 'colour'; it has pixels, fourier"):
        load_dataset("handwritten", Roles(views=("colour",)))


def test_rows_to_predict_from_the_catalogue_or_from_tables(tmp_path):
    rows = load_unlabelled("breast_cancer", Schema({"worst": 10}))
    assert (rows.views["worst"] == load_dataset("breast_cancer").views["worst"]).all()
    (tmp_path / "heat.csv").write_text("id,low,high\na,1,2\nb,3,4\n")
    (tmp_path / "cache").mkdir()
    np.save(tmp_path / "cache/stray.npy", np.ones(3))
    rows = load_unlabelled(tmp_path, Schema({"heat": 2}))
    assert (rows.ids.tolist(), rows.views["heat"].tolist()) == (["a", "b"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("handwriten", "the nearest dataset is 'handwritten'$"),
        ("PIE", "the nearest dataset is 'pie'$"),
        ("./pie", "no file or folder"),
        ("absent.mat", "no file or folder 'absent.mat'"),
        ("~nosuchuser/x", "no file or folder '~nosuchuser/x'"),
        pytest.param("x" * 300, "name too long|no dataset or folder", id="long"),
        ("", "no dataset or folder"),
        ("views.pkl", "a pickle can run any code"),
        ("view.npy", "give the folder"),
    ],
)
def test_a_wrong_source_gets_one_line(tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(tmp_path)
    for name in ("views.pkl", "view.npy"):
        Path(name).touch()
    with pytest.raises(DatasetError, match=message):
        load_dataset(source)


def test_loading_imports_no_heavy_library_that_it_does_not_need():
    code = (
        "import sys; from viewbench.datasets import faults, inspection, loading;"
        "loading.load_dataset('handwritten');"
        "print(*{'torch', 'sklearn', 'pandas', 'scipy', 'h5py', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
