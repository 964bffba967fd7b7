import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from sensors import QUICK, quick, readings, view_of
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from viewbench import FusionClassifier
from viewbench.contract import toy
from viewbench.methods.registry import Registry
from viewbench.methods.weighting.average import Average
from viewbench.planning.cells import plan_cells
from viewbench.planning.experiment import Experiment
from viewbench.stages.training import Training
from viewbench.training.model import CPU
from viewbench.training.randomness import python_streams

TABLE, LABELS = readings()
NUMBERS = TABLE.drop(columns="sound.mode")
EXPECTED_FAILURES = {
    "check_fit2d_1sample": "One row is refused for having one class, but not in scikit-learn's words.",
}


class Choosy(Average):
    name = "choosy"

    @classmethod
    def declines(cls, task, settings):
        return "it needs three views" if task.views < 3 else None


class Diverging(Average):
    name = "diverging"

    def loss(self, output, batch):
        return super().loss(output, batch) * torch.nan


@parametrize_with_checks([quick("carg")], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("name", "protocol"), [("carg", "fair"), ("tmc", "paper"), ("bv", "fair")])
def test_the_rows_and_seed_of_a_benchmark_job_give_its_model(name, protocol):
    data = toy(missing=0.1)
    [cell] = plan_cells(Experiment(protocol=protocol, seeds=2), [data], {Registry()[name]: QUICK})
    job = cell.jobs[1]
    scored = Training(on_gpu=False).run(data, [job], {}, CPU)[0].arrays

    train = job.partition.train
    model = quick(name, protocol=protocol, seed=1)
    model.fit([view[train] for view in data.views.values()], data.labels[train])
    probs = model.predict_proba([view[scored["rows"]] for view in data.views.values()])
    np.testing.assert_allclose(probs, scored["probs"], atol=1e-6)


def test_every_form_of_the_same_views_gives_the_same_model():
    heat, sound = view_of(NUMBERS, "heat"), view_of(NUMBERS, "sound")
    forms = [
        (NUMBERS, None),
        (NUMBERS.iloc[:, [2, 3, 0, 1]].assign(id=range(60)), None),
        (NUMBERS.set_axis(list("abcd"), axis=1), {"heat": ["a", "b"], "sound": ["c", -1]}),
        (NUMBERS.to_numpy(), [range(2), slice(2, None)]),
        (NUMBERS.to_numpy().tolist(), [[0, 1], np.array([2, 3])]),
        ({"heat": heat, "sound": sound.to_numpy()}, None),
        ([heat.to_numpy().tolist(), sound], None),
    ]
    first, *others = (quick(views=views).fit(X, LABELS).predict_proba(X) for X, views in forms)
    for probs in others:
        np.testing.assert_array_equal(probs, first)


@pytest.mark.parametrize("X", [NUMBERS.to_numpy(), NUMBERS.set_axis(["pm2.5", "a", "b", "c"], axis=1)])
def test_a_table_without_groups_is_one_view(X):
    assert quick().fit(X, LABELS).view_names_ == ["view1"]


@pytest.mark.parametrize("X", [TABLE, {view: view_of(TABLE, view) for view in ("heat", "sound")}])
def test_new_rows_are_matched_by_name_whichever_form_it_was_trained_on(X):
    model = quick().fit(X, LABELS)
    shuffled = TABLE.iloc[:, ::-1].rename(columns=str.upper).assign(note="spare")
    for new in (shuffled, {"sound": view_of(TABLE, "sound").iloc[:, ::-1], "heat": view_of(TABLE, "heat")}):
        np.testing.assert_array_equal(model.predict_proba(new), model.predict_proba(X))


def test_every_way_to_leave_a_view_out_agrees_and_gives_it_no_weight():
    model, sound = quick("carg").fit(NUMBERS, LABELS), view_of(NUMBERS, "sound")
    blanked = NUMBERS.assign(**{"heat.mean": np.nan, "heat.rise": np.nan})
    masked = np.ma.array(NUMBERS.to_numpy(), mask=blanked.isna())
    for X in ({"sound": sound}, [None, sound], NUMBERS.filter(like="sound"), blanked.to_numpy(), masked):
        np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(blanked))
    np.testing.assert_allclose(model.predict_view_weights(blanked), [[0, 1]] * 60, atol=1e-6)


def test_uncertainty_is_the_method_s_own_or_else_the_rest_of_the_probability():
    for name, is_rest in {"average": True, "tmc": False}.items():
        model = quick(name).fit(TABLE, LABELS)
        rest = 1 - model.predict_proba(TABLE).max(1)
        assert np.allclose(model.predict_uncertainty(TABLE), rest, atol=1e-6) == is_rest


def test_probabilities_follow_the_sorted_labels_even_where_text_looks_like_numbers():
    numbers = np.resize([2, 10, 1], 60)
    model, numeric = (quick().fit(TABLE, labels) for labels in (numbers.astype(str), numbers))
    assert model.classes_.tolist() == ["1", "10", "2"]
    np.testing.assert_allclose(model.predict_proba(TABLE), numeric.predict_proba(TABLE)[:, [0, 2, 1]])
    assert model.predict(TABLE).tolist() == numeric.predict(TABLE).astype(str).tolist()


def test_it_works_in_cross_validation_pipelines_and_grids():
    assert cross_val_score(quick(), TABLE, LABELS, cv=2).min() > 0.8
    pipeline = make_pipeline(RobustScaler(), quick(views=[[0, 1], [2, 3]]))
    search = GridSearchCV(pipeline, {"fusionclassifier__settings__lr": [1e-9, 0.04]}, cv=2)
    assert search.fit(NUMBERS, LABELS).best_estimator_[-1].settings == QUICK | {"lr": 0.04}
    assert pickle.loads(pickle.dumps(search)).score(NUMBERS, LABELS) > 0.8


def test_groups_stay_on_one_side_of_the_validation_split():
    with pytest.raises(ValueError, match="too few training rows or groups"):
        quick("bv").fit(TABLE, LABELS, groups=["one machine"] * 60)


def test_it_neither_disturbs_nor_depends_on_the_caller_s_state():
    def state():
        return python_streams(), torch.get_rng_state().tolist(), torch.get_num_threads()

    before = state()
    probs = quick("embracenet").fit(TABLE, LABELS).predict_proba(TABLE)
    assert state() == before

    random.random(), torch.rand(1)
    with torch.no_grad():
        np.testing.assert_array_equal(quick("embracenet").fit(TABLE, LABELS).predict_proba(TABLE), probs)
    assert not np.allclose(quick("embracenet", seed=1).fit(TABLE, LABELS).predict_proba(TABLE), probs)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"method": "crag"}, "did you mean 'carg'"),
        ({"method": dict}, "must be a name or a subclass"),
        ({"method": Choosy}, "choosy declines this data: it needs three views"),
        ({"method": Diverging}, "diverging failed: .* training diverged"),
        ({"protocol": "papr"}, "did you mean 'paper'"),
        ({"settings": {"epoch": 3}}, "did you mean 'epochs'"),
        ({"seed": None}, "seed must be a whole number"),
        ({"device": "tpu"}, "unknown device"),
        ({"views": {"a": ["heat.max"]}}, "asks for column 'heat.max'"),
        ({"views": {"a": [5]}}, "asks for column 5"),
        ({"views": {"a": [True, False]}}, "asks for column True"),
        ({"views": {"a": slice(9, None)}}, "has no columns"),
        ({"views": ["heat", "sound"]}, "needs a list of columns"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        quick(**params).fit(TABLE, LABELS)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (TABLE.assign(age=1), LABELS, "'age' belongs to none of the views"),
        (TABLE, pd.Series(LABELS)[::-1], "in different orders"),
        (TABLE, ["ok", "ok ", "worn"] * 20, "would be one class"),
        (TABLE[:1], LABELS[:1], "at least two classes"),
        (TABLE.set_axis(["a.x", "a.x", "b.x", "b.y", "b.z"], axis=1), LABELS, "several columns"),
    ],
)
def test_bad_training_rows_are_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (TABLE.drop(columns="heat.rise"), "lacks column 'rise'"),
        (TABLE.rename(columns=lambda name: name.replace("heat", "temp")), "does not know 'temp.mean'"),
        (TABLE[:0], "has no rows"),
        ({"temp": view_of(TABLE, "heat")}, "unknown view 'temp'"),
        ({"heat": np.full((1, 2), np.nan)}, "row 1 has no value in any view"),
    ],
)
def test_bad_new_rows_are_refused(X, message):
    model = quick().fit(TABLE, LABELS)
    with pytest.raises(ValueError, match=message):
        model.predict(X)


def test_a_row_that_overflows_gets_no_label():
    model = quick(protocol="paper").fit(NUMBERS / 1e6, LABELS)
    with pytest.raises(ValueError, match="row 2 has no finite prediction"):
        model.predict([[0] * 4, [3e38] * 4])


def test_a_sure_model_still_ranks_its_rows_by_uncertainty():
    data = toy()
    model = FusionClassifier("concat", settings={"lr": 0.03}).fit(data.views, data.labels)
    assert (model.predict_proba(data.views).astype(np.float32).max(1) == 1).mean() > 0.5
    assert (model.predict_uncertainty(data.views) > 0).mean() > 0.9


def test_a_method_that_predicts_by_gradient_works_in_the_callers_inference_mode():
    data = toy()
    model = FusionClassifier("duanets", settings={"epochs": 3}).fit(data.views, data.labels)
    with torch.inference_mode():
        inside = model.predict_proba(data.views)
    np.testing.assert_array_equal(inside, model.predict_proba(data.views))
