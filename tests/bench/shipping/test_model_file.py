import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save
from sensors import PLUGIN, QUICK, quick, readings
from sklearn.base import clone

from viewbench import FusionClassifier
from viewbench.contract import toy
from viewbench.errors import InputError
from viewbench.methods.registry import Registry
from viewbench.storage.records import decode, encode

TABLE, LABELS = readings()
REGISTRY = Registry()


@pytest.fixture
def saved(tmp_path):
    quick().fit(TABLE, LABELS).save(path := tmp_path / "pumps.model")
    return path


def rewrite(path, **changes):
    info, arrays = decode(path, lambda _: True)
    path.write_bytes(encode(info | changes, arrays))


@pytest.mark.parametrize("name", REGISTRY)
def test_a_reloaded_model_gives_the_same_probabilities(name, tmp_path):
    data = toy(rows=45, missing=0.2)
    brief = {
        key: value for key, value in (QUICK | {"epochs": 2}).items() if key in REGISTRY[name].declarations()
    }
    model = FusionClassifier(name, settings=brief).fit(data.views, data.labels)
    model.save(tmp_path / "model")
    for copy in (FusionClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(data.views), model.predict_proba(data.views))


def test_a_file_of_format_1_predicts_what_it_did_when_it_was_written():
    model = FusionClassifier.load(Path(__file__).with_name("format1.model"))
    rows = pd.DataFrame(
        [[0.5, -1.0, 2.0, 0.0, "idle"], [np.nan, np.nan, -1.0, 1.0, "load"]], columns=TABLE.columns
    )
    assert model.classes_.tolist() == ["blocked", "ok", "worn"]
    when_written = [[0.397713, 0.299731, 0.302556], [0.383336, 0.257605, 0.359059]]
    np.testing.assert_allclose(model.predict_proba(rows), when_written, atol=1e-5)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([7, -1], np.int8),
        np.array([2**63 + 1, 0], np.uint64),
        np.array([True, False]),
        np.array([2.0, 1.0], np.float32),
        np.array(["10", "2"]),
        np.array(["größe", "=1+1"], object),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_keep_their_type(classes, tmp_path):
    model = quick().fit(TABLE, np.resize(classes, 60))
    model.save(tmp_path / "model")
    predicted = FusionClassifier.load(tmp_path / "model").predict(TABLE)
    np.testing.assert_array_equal(predicted, model.predict(TABLE), strict=True)
    assert predicted.dtype == classes.dtype


def test_a_loaded_model_can_be_trained_again_to_the_same_result(tmp_path):
    X = TABLE.to_numpy()[:, :4].astype(float)
    model = quick("tmc", views={"b": slice(2, 4), "a": [1]}, protocol="paper", seed=3).fit(X, LABELS)
    model.save(tmp_path / "model")
    loaded = FusionClassifier.load(tmp_path / "model")
    for copy in (loaded, clone(loaded).fit(X, LABELS)):
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content[:-1],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b"worn", b"torn"),
        lambda _: b"",
        lambda _: b"id,label\n1,ok\n",
        lambda _: pickle.dumps({"weights": [1.0]}),
        lambda _: save({"weight": np.ones(2)}),
    ],
    ids=["cut short", "one bit", "header", "empty", "table", "pickle", "another program's"],
)
def test_a_damaged_or_foreign_file_is_refused(saved, spoil):
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(InputError, match="is damaged, or is not a viewbench model"):
        FusionClassifier.load(saved)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "has format 2, and this viewbench reads up to 1"),
        ({"kind": None}, "is a benchmark's record"),
        ({"method": "future"}, "needs the method 'future' of viewbench"),
        ({"settings": {"hidden": 9}}, "does not fit the present code of average"),
        ({"settings": {"removed": 1}}, "has no setting 'removed'"),
    ],
)
def test_a_file_from_another_version_is_refused(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(InputError, match=message):
        FusionClassifier.load(saved)


def test_a_plugin_s_model_needs_the_plugin_with_its_maths_unchanged(tmp_path):
    (plugin := tmp_path / "summed.py").write_text(PLUGIN)
    [method] = Registry().add_file(plugin)
    model = quick(method).fit(TABLE, LABELS)
    model.save(path := tmp_path / "model")
    with pytest.raises(InputError, match="needs the plugin that defines the method 'summed'"):
        FusionClassifier.load(path)

    plugin.write_text(PLUGIN + "# a comment\n")
    for given in (str(plugin), method):
        loaded = FusionClassifier.load(path, [given])
        np.testing.assert_array_equal(loaded.predict_proba(TABLE), model.predict_proba(TABLE))
    with pytest.raises(InputError, match="summed does not weight its views"):
        loaded.predict_view_weights(TABLE)

    plugin.write_text(PLUGIN.replace(".sum(0)", ".mean(0)"))
    with pytest.raises(InputError, match="no longer predicts what it did"):
        FusionClassifier.load(path, [plugin])


def test_saving_replaces_a_model_or_an_empty_file_and_nothing_else(saved, tmp_path):
    model = quick(seed=5).fit(TABLE, LABELS)
    (empty := tmp_path / "empty").touch()
    for path in (saved, empty):
        model.save(path)
        assert FusionClassifier.load(path).seed == 5

    (notes := tmp_path / "notes.txt").write_text("keep me")
    for path in (notes, tmp_path):
        with pytest.raises(InputError, match="exists and is not a viewbench model"):
            model.save(path)
    assert notes.read_text() == "keep me"
    assert set(tmp_path.iterdir()) == {saved, empty, notes}
