"""Limits, damage and memory in each kind of array file."""

import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from array_files import write_npy, write_npz, write_v5, write_v73
from scipy import sparse

from viewbench.datasets.arrays.matlab import read_matlab
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.loading import load_dataset

LABELS = np.arange(2000) % 2
SMALL = {"X1": np.random.default_rng(0).random((20, 3)), "y": LABELS[:20]}


@pytest.fixture
def peak_bytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize("write", [write_v5, write_v73, write_npz, write_npy])
def test_a_file_past_the_limit_is_refused_before_it_expands(tmp_path, monkeypatch, request, write):
    path = write(tmp_path, {"X1": np.zeros((2000, 1000)), "y": LABELS})
    monkeypatch.setenv("VIEWBENCH_MAX_GB", "0.001")
    peak_bytes = request.getfixturevalue("peak_bytes")
    with pytest.raises(DatasetError, match=r"the limit is 0\.001 GB"):
        load_dataset(path)
    assert peak_bytes() < 1e6


@pytest.mark.parametrize("write", [write_v5, write_v73])
def test_a_sparse_view_counts_at_its_dense_size(tmp_path, write):
    path = write(tmp_path, {"X": [sparse.eye_array(10**8, 2000, format="coo").tocsc()], "y": LABELS})
    with pytest.raises(DatasetError, match="would take 800 GB"):
        load_dataset(path)


@pytest.mark.parametrize("write", [write_v5, write_v73, write_npz, write_npy])
@pytest.mark.parametrize("kept", [0, 0.1, 0.5, 0.95])
def test_a_file_that_was_cut_short(tmp_path, write, kept):
    path = write(tmp_path, SMALL)
    file = path / "X1.npy" if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(DatasetError, match="damaged or in another format") as refusal:
        load_dataset(path)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["page.mat", "page.npz"])
def test_a_web_page_saved_in_place_of_the_data(tmp_path, name):
    (tmp_path / name).write_text("<!DOCTYPE html><title>Not found</title>" * 20)
    with pytest.raises(DatasetError, match=f"{name}: the file cannot be read"):
        load_dataset(tmp_path / name)


@pytest.mark.parametrize("write", [write_npz, write_npy])
def test_pickled_arrays_are_refused(tmp_path, write):
    with pytest.raises(DatasetError, match=r"y holds pickled Python objects.*can run any code"):
        load_dataset(write(tmp_path, SMALL | {"y": np.array(["a", "b"] * 10, dtype=object)}))


@pytest.mark.parametrize("name", ["y", "X2"])
def test_matlab_objects_say_how_to_save_them(tmp_path, name):
    path = write_v73(tmp_path, SMALL | {"X2": SMALL["X1"]})
    with h5py.File(path, "a") as file:
        file[name].attrs["MATLAB_object_decode"] = 3
    with pytest.raises(DatasetError, match=rf"{name} \(a MATLAB object: save it as numbers or with cellstr"):
        load_dataset(path)


@pytest.mark.parametrize(
    "view", [SMALL["X1"].astype(str), np.zeros(20, dtype="f4,f4")], ids=["text", "records"]
)
@pytest.mark.parametrize(
    ("names", "message"), [("X1 X2", "must hold real numbers"), ("a b", "may or may not")]
)
def test_a_view_that_is_not_numbers_is_not_passed_over(tmp_path, view, names, message):
    contents = dict(zip(names.split(), [SMALL["X1"], view], strict=True), y=SMALL["y"])
    with pytest.raises(DatasetError, match=message):
        load_dataset(write_npz(tmp_path, contents))


@pytest.mark.parametrize(
    "pattern", ["testcellnest_*", "teststruct*", "testsparse_*", "testfunc_*", "testhdf5_*"]
)
def test_files_that_matlab_itself_wrote(pattern):
    paths = list((Path(scipy.io.matlab.__file__).parent / "tests/data").glob(pattern))
    if not paths:
        pytest.skip("this SciPy was installed without its test data")
    for variable in (variable for path in paths for variable in read_matlab(path)):
        assert variable.kind == "O" or variable.dense().shape == variable.shape


def test_float32_npy_views_stay_on_disk(tmp_path, request):
    views = {name: np.ones((2000, 1000), dtype=np.float32) for name in ("EN", "FR")}
    write_npy(tmp_path, {"view": views, "y": LABELS})
    (tmp_path / "view/._EN.npy").write_text("what macOS leaves in an archive")
    peak_bytes = request.getfixturevalue("peak_bytes")
    dataset = load_dataset(tmp_path)
    assert (dataset.name, list(dataset.views)) == (tmp_path.name, ["EN", "FR"])
    assert peak_bytes() < views["EN"].nbytes / 2


@pytest.mark.parametrize("write", [write_v73, write_npz, write_npy])
def test_float64_views_are_narrowed_one_at_a_time(tmp_path, request, write):
    path = write(tmp_path, {f"X{number}": np.ones((2000, 300)) for number in range(8)} | {"y": LABELS})
    peak_bytes = request.getfixturevalue("peak_bytes")
    size = sum(view.nbytes for view in load_dataset(path).views.values())
    assert peak_bytes() < 1.5 * size
