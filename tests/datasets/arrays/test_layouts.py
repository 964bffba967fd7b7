"""The same small dataset, spelled in many ways."""

import numpy as np
import pytest
from array_files import write_npy, write_npz, write_v5, write_v73
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.loading import load_dataset
from viewbench.datasets.roles import Roles

ROWS = np.arange(60)
A, B = np.split(np.random.default_rng(0).normal(size=(60, 10)), [4], axis=1)
Y = np.random.default_rng(0).permutation(ROWS % 3)
NAMES = np.array(["ant", "bee", "wasp"])
PLAIN = {"X1": A, "X2": B, "y": Y}
PRESENT = np.column_stack([ROWS % 4 != 0, ROWS % 4 != 1]).astype(np.uint8)
MATLAB = [write_v5, write_v73]
WRITERS = [*MATLAB, write_npz, write_npy]


def fingerprint(*views):
    return Dataset.from_arrays(views, Y).fingerprint


@pytest.fixture(params=WRITERS)
def load(request, tmp_path):
    return lambda contents, **roles: load_dataset(request.param(tmp_path, contents), Roles(**roles))


FLAT = {
    "free names": {"audio": A, "video": B.T, "diagnosis": Y + 1.0},
    "text labels": {"audio": A, "video": B, "species": NAMES[Y]},
    "one-hot": {"audio": A, "video": B, "Y": np.eye(3)[Y]},
    "signed one-hot with a free name": {"audio": A, "video": B, "T": 2 * np.eye(3)[Y].T - 1},
    "labels per view": {"x1": A, "y1": Y, "x2": B, "y2": Y},
    "labels in columns": {"v1": A, "v2": B, "gnd": np.column_stack([Y, Y])},
    "labels twice": {"audio": A, "video": B, "y": Y, "y_onehot": np.eye(3)[Y], "labels": NAMES[Y]},
    "images first and last": {"X1": A.reshape(60, 2, 2), "X2": B.T.reshape(2, 3, 60), "Y": Y},
    "natural order": {"view_10": B, "view_2": A, "gt": Y},
    "numbered with extras": PLAIN | {"W": A @ A.T, "X": np.hstack([A, B]), "fold": ROWS % 5},
    "names that hold the words of a mask": {"emission": A, "text_representation": B, "y": Y},
    "names of masks on other values": {"availability": A, "masked": B, "y": Y},
    "bookkeeping": {"a": A, "b": B, "y": Y, "subject_id": ROWS // 6, "index": ROWS, "ts": ROWS + 1e9},
    "the time axis of a signal": {"a": A, "b": B, "y": Y, "times": np.linspace(0, 1, 6)},
    "named with extras": {
        "a": A,
        "b": B,
        "y": Y,
        "k": np.array(3),
        "centres": A[:3],
        "classes": np.arange(3),
    },
}
NESTED = {
    "cell": {"X": [A, B], "Y": Y[:, None]},
    "sparse columns": {"fea": [sparse.csc_array(A.T), sparse.csc_array(B.T)], "truelabel": [Y, Y]},
    "struct": {"set": {"audio": A, "video": B, "label": Y}},
    "cell in a struct": {"data": {"X": [A, B], "W": A @ A.T, "y": Y}},
    "cell of structs": {"views": [{"name": "a", "values": A}, {"name": "b", "values": B}], "y": Y},
    "labels in the cell": {"everything": [A, B, Y]},
    "cell of words": {"X": [A, B], "y": NAMES[Y].tolist()},
    "a cell for each row": {"audio": list(A), "video": list(B), "y": list(Y)},
    "a second cell": {"graphs": [A @ A.T, B @ B.T], "X": [A, B], "y": Y},
}


@pytest.mark.parametrize("name", FLAT)
def test_flat_layouts(load, name):
    assert load(FLAT[name]).fingerprint == fingerprint(A, B)


@pytest.mark.parametrize("write", MATLAB)
@pytest.mark.parametrize("name", NESTED)
def test_nested_layouts(tmp_path, write, name):
    assert load_dataset(write(tmp_path, NESTED[name])).fingerprint == fingerprint(A, B)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    write=st.sampled_from(WRITERS),
    rows=st.integers(4, 14),
    widths=st.lists(st.integers(1, 14), min_size=1, max_size=11),
    dtype=st.sampled_from(["u1", "i4", "f4", "f8"]),
    by_column=st.booleans(),
    first_class=st.integers(-1, 2),
)
def test_any_shape_comes_back(tmp_path_factory, write, rows, widths, dtype, by_column, first_class):
    rng = np.random.default_rng(rows)
    views = [rng.integers(256, size=(rows, width)).astype(dtype) for width in [*widths, 15]]
    labels = np.arange(rows) % 2 + first_class
    contents = {f"X{number}": view.T if by_column else view for number, view in enumerate(views, 1)}
    loaded = load_dataset(write(tmp_path_factory.mktemp("shapes"), contents | {"y": labels}))
    assert loaded.fingerprint == Dataset.from_arrays(views, labels).fingerprint


def test_views_stacked_in_one_array(load):
    assert load({"X": np.stack([A, -A]), "y": Y}).fingerprint == fingerprint(A, -A)


def test_names_of_classes_and_views(load):
    dataset = load(PLAIN | {"class_names": NAMES, "view_names": np.array(["sound", "größe"])})
    assert (dataset.classes, list(dataset.views)) == (("ant", "bee", "wasp"), ["sound", "größe"])
    named = load(PLAIN | {"view_names": np.array(["sound", "größe"])}, views=("größe",))
    assert (list(named.views), named.widths) == (["größe"], (6,))


def test_a_code_for_blank_cells(load):
    dataset = load(PLAIN | {"X1": np.where(A > 1, -999, A)}, missing=("n/a", "-999"))
    assert dataset.fingerprint == fingerprint(np.where(A > 1, np.nan, A), B)


def test_ids_groups_and_times_are_not_features(load):
    dataset = load(
        {"a": A, "y": Y, "id": ROWS + 100.0, "subject": ROWS // 6, "Time": -ROWS / 2}, group="subject"
    )
    assert (dataset.widths, dataset.ids[0]) == ((4,), "100")
    assert (dataset.groups.tolist(), dataset.times.tolist()) == ((ROWS // 6).tolist(), (59 - ROWS).tolist())


@pytest.mark.parametrize("names", ["{}_train {}_test", "train{} test{}", "{}tr {}te", "{}Train {}Val {}Test"])
def test_a_split_in_parts(load, names):
    patterns = names.split()
    cuts = [*np.array_split(ROWS[:30], len(patterns) - 1), ROWS[30:]]
    parts = zip(patterns, cuts, strict=True)
    dataset = load(
        {pattern.format(key): value[rows] for pattern, rows in parts for key, value in PLAIN.items()}
    )
    assert (dataset.views["X2"] == B.astype(np.float32)).all()
    assert (dataset.labels.tolist(), dataset.given_test.tolist()) == (Y.tolist(), (ROWS >= 30).tolist())


@pytest.mark.parametrize("write", [*MATLAB, write_npy])
@pytest.mark.parametrize("part_first", [True, False])
def test_a_split_in_structs_or_folders(tmp_path, write, part_first):
    cuts = {"train": ROWS[:45], "test": ROWS[45:]}
    if part_first:
        contents = {part: {key: value[rows] for key, value in PLAIN.items()} for part, rows in cuts.items()}
    else:
        contents = {key: {part: value[rows] for part, rows in cuts.items()} for key, value in PLAIN.items()}
    dataset = load_dataset(write(tmp_path, contents))
    assert (dataset.widths, dataset.given_test.tolist()) == ((4, 6), (ROWS >= 45).tolist())


@pytest.mark.parametrize(
    "marks",
    [
        {"train_idx": ROWS[:45], "test_idx": ROWS[45:]},
        {"idxTrain": ROWS[:40] + 1.0, "idxVal": ROWS[40:45] + 1.0, "idxTest": ROWS[45:] + 1.0},
        {"train_mask": ROWS < 45, "test_mask": ROWS >= 45},
        {"is_train": (ROWS < 45).astype(np.uint8)},
        {"split": np.where(ROWS < 45, "train", "Test")},
        {"id": 59 - ROWS, "test_ids": ROWS[:15]},
        {"id": np.strings.add("p", ROWS.astype(str)), "idsTest": np.strings.add("p", ROWS[45:].astype(str))},
    ],
)
def test_a_split_by_marks(load, marks):
    dataset = load({"a": A, "b": B, "outcome": Y} | marks)
    assert (dataset.widths, dataset.given_test.tolist()) == ((4, 6), (ROWS >= 45).tolist())


@pytest.mark.parametrize(("write", "rows"), [(write_v5, [4, 5]), (write_npz, [5, 6])])
def test_row_numbers_count_as_the_files_language_does(tmp_path, write, rows):
    dataset = load_dataset(write(tmp_path, PLAIN | {"test_idx": np.array([5, 6])}))
    assert np.flatnonzero(dataset.given_test).tolist() == rows


@pytest.mark.parametrize(
    "contents",
    [
        {"a": A, "b": B, "mask": PRESENT.T},
        {"X1": A, "X2": B, "missing": 1 - PRESENT},
        {"X1": A, "X2": B, "missing_mask": PRESENT},
        {"a": A * PRESENT[:, :1], "b": B * PRESENT[:, 1:], "G": PRESENT},
    ],
)
def test_an_indicator_matrix_marks_absent_views(load, contents):
    views = [np.where(PRESENT[:, [index]], view, np.nan) for index, view in enumerate([A, B])]
    assert load(contents | {"y": Y}).fingerprint == fingerprint(*views)


def test_an_indicator_follows_views_that_are_named_in_another_order(load):
    dataset = load(PLAIN | {"ind": PRESENT}, views=("X2", "X1"))
    assert np.isnan(dataset.views["X2"][:, 0]).tolist() == (ROWS % 4 == 1).tolist()


@pytest.mark.parametrize("names", [("X1", "X2", "X3"), ("a", "b", "c")])
@pytest.mark.parametrize("ignoring", [True, False])
def test_an_indicator_keeps_its_column_for_a_view_that_is_left_out(load, names, ignoring):
    contents = dict(zip(names, (A, -A, B), strict=True)) | {"mask": PRESENT[:, [0, 0, 1]], "y": Y}
    dataset = load(contents, ignore=names[1:2]) if ignoring else load(contents, views=names[::2])
    views = [np.where(PRESENT[:, [index]], view, np.nan) for index, view in enumerate([A, B])]
    assert dataset.fingerprint == fingerprint(*views)


def test_an_indicator_follows_the_files_order_beside_an_unclear_vector(load):
    dataset = load({"a": A, "b": B, "heat": A[:, 0], "mask": PRESENT, "y": Y}, views=("b", "a"))
    assert np.isnan(dataset.views["b"][:, 0]).tolist() == (ROWS % 4 == 1).tolist()


def test_an_ignored_view_keeps_its_place_among_the_names(load):
    dataset = load(PLAIN | {"view_names": np.array(["sound", "photo"])}, ignore=("X1",))
    assert (list(dataset.views), dataset.widths) == (["photo"], (6,))


@pytest.mark.parametrize("ignore", [("X1",), ("X1_train", "X1_test")])
def test_a_view_is_ignored_in_both_parts_of_a_split(load, ignore):
    cuts = {"train": ROWS[:45], "test": ROWS[45:]}
    contents = {f"{key}_{part}": value[rows] for part, rows in cuts.items() for key, value in PLAIN.items()}
    assert load(contents, ignore=ignore).widths == (6,)


def test_a_role_wins_over_the_name_of_a_split(load):
    dataset = load({"a": A, "set": Y, "ts": ROWS + 1_700_000_000}, label="set", time="ts")
    assert (dataset.labels.tolist(), dataset.times.tolist()) == (Y.tolist(), ROWS.tolist())
    assert dataset.given_test is None


def test_labels_in_text_are_names_on_request(load):
    codes = np.array(["1.1", "1.10", "1.2"])
    assert load(PLAIN | {"y": codes[Y]}, categorical=("y",)).classes == tuple(codes)


def test_bytes_are_utf8(tmp_path):
    words = np.strings.encode(np.array(["a", "b", "é"]))
    dataset = load_dataset(write_npz(tmp_path, PLAIN | {"y": words[Y], "id": words[Y]}))
    assert (dataset.classes, set(dataset.ids)) == (("a", "b", "é"), {"a", "b", "é"})


@pytest.mark.parametrize("name", ["switches", "transmission"])
def test_a_binary_view_is_no_indicator(load, name):
    assert load({"a": A, "b": B, name: PRESENT, "y": Y}).fingerprint == fingerprint(A, B, PRESENT)


def test_the_user_settles_an_ambiguity(load):
    contents = {"a": A, "b": B, "heat": A[:, 0], "colour": Y, "size": ROWS % 2}
    with pytest.raises(DatasetError, match=r"labels could be any of colour.*It holds a \(60x4\).*--label"):
        load(contents)
    with pytest.raises(DatasetError, match=r"heat .* may or may not be a view.*--views"):
        load(contents, label="colour")
    assert load(contents, label="colour", views=("b", "heat")).fingerprint == fingerprint(B, A[:, 0])
    assert load(contents, label="colour", ignore=("heat", "size")).fingerprint == fingerprint(A, B)


@pytest.mark.parametrize("write", MATLAB)
def test_a_cell_or_its_parts_can_be_named(tmp_path, write):
    path = write(tmp_path, {"raw": [A, B], "scaled": [2 * A, 2 * B], "y": Y})
    with pytest.raises(DatasetError, match="several sets of arrays"):
        load_dataset(path)
    assert load_dataset(path, Roles(views=("raw",))).fingerprint == fingerprint(A, B)
    path.with_suffix(".toml").write_text('views = ["scaled{2}", "raw1"]')
    assert load_dataset(path).fingerprint == fingerprint(2 * B, A)


@pytest.mark.parametrize(
    ("contents", "roles", "message"),
    [
        ({"X1": A, "X2": B}, {}, "no labels were found"),
        ({"X1": A, "y": A[:, 0]}, {}, "no labels were found"),
        ({"X1": A, "y": PRESENT}, {"label": "y"}, "does not give each row one class"),
        ({"y": Y}, {}, "no matrix has an axis of length 60"),
        (PLAIN | {"X3": A[:9]}, {}, r"X3 \(9x4\) has no axis of length 60"),
        ({"audio": A, "video": B[:40], "y": Y}, {}, r"video \(40x6\) has no axis of length 60"),
        (PLAIN | {"y": np.where(ROWS == 4, np.nan, Y)}, {}, "label of row 5 is blank"),
        (PLAIN | {"X2": B * 1e39}, {}, "'X2', row 1, column .* beyond float32"),
        (PLAIN | {"X2": B * 1j}, {}, "real numbers"),
        (PLAIN, {"label": "z"}, "nothing in it is called 'z'. It holds X1"),
        (PLAIN | {"site": ROWS[:9]}, {"group": "site"}, "group must be one vector of 60 values"),
        (PLAIN | {"train_idx": ROWS[:31], "test_idx": ROWS[30:]}, {}, "row 31 on two sides"),
        (PLAIN | {"test_idx": ROWS[50:] + 9}, {}, "names row 6"),
        (PLAIN | {"test_mask": ROWS * 0}, {}, "no test rows"),
        (PLAIN | {"split": ROWS // 45}, {}, "split .* does not say which rows are for testing"),
        (PLAIN | {"split": np.where(ROWS < 45, "train", "val")}, {}, "which rows are for testing"),
        (PLAIN | {"id": ROWS + 100, "test_ids": ROWS[50:]}, {}, "names the ID 50, which no row has"),
        (PLAIN, {"ignore": ("X3",)}, "nothing in it is called 'X3'"),
        (PLAIN | {"y": np.where(ROWS == 4, -999, Y)}, {"missing": ("-999",)}, "label of row 5 is blank"),
        (PLAIN | {"y": np.where(ROWS == 4, "?", NAMES[Y])}, {"missing": ("?",)}, "label of row 5 is blank"),
        (PLAIN | {"group": ROWS // 6 - 1}, {"missing": ("-1",)}, "groups .* row 1 is blank"),
        ({"a": A, "age": ROWS[:, None] + 20, "y": Y}, {}, "age .* may or may not be a view"),
        (PLAIN | {"mask": PRESENT[:, [0, 1, 1]]}, {}, "mask .* has not one column for each"),
        ({"X_train": A, "X_test": B, "y_train": Y, "y_test": Y}, {}, "differ in names or widths"),
    ],
)
def test_what_cannot_be_read_says_why(load, contents, roles, message):
    with pytest.raises(DatasetError, match=message):
        load(contents, **roles)
