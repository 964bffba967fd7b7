"""What a run does with its options, from the plan to results.csv."""

import importlib
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from command_line import viewbench
from in_process import InProcess, run_here

from viewbench.contract import toy
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.faults import FAULTS
from viewbench.methods.weighting.average import Average
from viewbench.training import fitting

EXAMPLE = Path(__file__).parents[2] / "examples" / "entropy_gate.py"
PROMISED = [
    "dataset",
    "method",
    "variant",
    "protocol",
    "seed",
    "fold",
    "status",
    "accuracy",
    "precision_macro",
    "recall_macro",
    "f1_macro",
    "nll",
    "brier",
    "ece",
    "params",
    "train_seconds",
    "inference_ms",
    "latency_ms",
]
DATA = toy()


@pytest.fixture
def run(monkeypatch, tmp_path):
    return partial(run_here, monkeypatch, tmp_path, datasets=DATA, methods="average", set={"epochs": 3})


def test_one_command_makes_a_leaderboard_and_a_second_trains_nothing(tmp_path):
    command = [
        "run",
        "-d",
        "breast_cancer",
        "-m",
        "carg,tmc",
        "--seeds",
        2,
        "--set",
        "epochs=10",
        "--no-track",
    ]
    first = viewbench(*command, "--workers", 1, cwd=tmp_path)
    out = tmp_path / "runs" / "latest"
    table, written = pd.read_csv(out / "results.csv"), (out / "results.csv").read_bytes()
    assert len(table) == 4
    assert table[PROMISED].drop(columns="variant").notna().all(axis=None)
    assert table.accuracy.between(0.9, 1).all()
    assert table.params.tolist() == [3 * (11 * 128 + 129 * 2)] * 4
    accuracy = f"{100 * table.accuracy[table.method == 'carg'].mean():.2f}"
    for text in (
        first.stdout,
        *((out / "report" / f"leaderboard.{kind}").read_text() for kind in ("md", "tex")),
    ):
        assert accuracy in text

    assert "Trained 0 jobs and reused 4" in viewbench(*command, cwd=tmp_path).stderr
    assert (out / "results.csv").read_bytes() == written


@pytest.mark.parametrize(
    ("flags", "nearest"),
    [(["-m", "crag"], "'carg'"), (["-d", "handwriten"], "'handwritten'"), (["--set", "epoch=3"], "'epochs'")],
)
def test_a_typo_is_one_line_with_the_nearest_name(flags, nearest, tmp_path):
    [line] = viewbench("run", *flags, status=2, cwd=tmp_path).stderr.splitlines()
    assert nearest in line
    assert list(tmp_path.iterdir()) == []


def test_listings_are_json():
    methods, datasets = (json.loads(viewbench(kind, "--json").stdout) for kind in ("methods", "datasets"))
    assert {"carg", "mr"} <= {each["name"] for each in methods}
    assert {"pie", "voxceleb"} <= {each["name"] for each in datasets}
    found = json.loads(viewbench("inspect", "breast_cancer", "--json").stdout)
    assert (found["rows"], found["classes"], [view["width"] for view in found["views"]]) == (569, 2, [10] * 3)


def test_voting_rules_share_their_classifiers_within_a_run_and_across_runs(run, monkeypatch):
    rows, train = [], fitting.train
    monkeypatch.setattr(fitting, "train", lambda *given: rows.append(given[0][0].task.rows) or train(*given))
    run(methods="ssv,mr")
    summary, _ = run(methods="bv")
    assert len(rows) == 2
    assert rows[0] == 96 > rows[1]  # the shared fit, then the twin that ranks the views
    views = [summary.results.arrays(key)["view_predictions"] for key in summary.results.jobs.key]
    np.testing.assert_array_equal(views, [views[0]] * 3)


def test_a_plugin_gets_its_studies_tuning_stress_tests_and_figures(run, tmp_path):
    summary, _ = run(plugins=EXAMPLE, studies=True, stress=True, tune=2)
    own = summary.results.jobs.query("method == 'entropy_gate'")
    assert own.variant.tolist()[:4] == ["", "full", "no gate", "sharpness=0"]
    assert "sharpness" in json.loads(own.tuned.iloc[0])
    assert set(summary.results.robustness.method) == {"average", "entropy_gate"}
    assert "no gate" in (tmp_path / "report" / "index.html").read_text()
    assert any("sensitivity" in file.name for file in (tmp_path / "report" / "figures").glob("*.pdf"))


def test_stress_is_added_to_stored_fits_without_training(run, tmp_path):
    run()
    summary, workers = run(stress=True)
    assert [task.stage.kind for task in workers.tasks] == ["stress"]
    table = pd.read_csv(tmp_path / "robustness.csv")
    assert len(table) == 1 + sum(len(each.severities) for each in FAULTS.values()) + len(DATA.views)
    by_fault = table.groupby("fault").nll.max()
    assert by_fault["clean"] == pytest.approx(summary.results.jobs.nll[0])
    assert by_fault["swap"] > by_fault["clean"]
    assert run(stress=True)[1].tasks == []


def test_a_fault_keeps_its_scores_when_later_runs_lack_it(run):
    for name in ("first", "second"):
        with patch.dict(FAULTS, {name: FAULTS["offset"]}):
            summary, _ = run(stress=True)
    rows = summary.results.robustness
    assert rows.fault.value_counts()[["first", "second", "offset"]].tolist() == [3, 3, 3]
    assert "stress/first" in summary.results.arrays(rows.key[0])
    assert run(stress=True)[1].tasks == []


def test_jobs_are_timed_again_on_another_kind_of_device(run, monkeypatch):
    run()
    monkeypatch.setattr(InProcess, "on_gpu", True)
    assert [task.stage.kind for task in run()[1].tasks] == ["timing"]


def test_too_few_groups_to_validate_on_is_found_before_any_training(run, tmp_path):
    data = replace(DATA, groups=np.arange(len(DATA)) // 60)
    with pytest.raises(DatasetError, match="too few training rows or groups"):
        run(datasets=data, methods="average,bv")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("noise", ["uniform:0.25", "instance:0.25"])
def test_label_noise_hits_the_same_training_rows_for_all_and_no_test_row(run, noise):
    summary, workers = run(methods="average,tmc", label_noise=noise, tune=1)
    first, second = (job.partition for job in workers.jobs("result"))
    assert first is second
    assert (first.train_labels != DATA.labels[first.train]).sum() == 24
    np.testing.assert_array_equal(first.test_labels, DATA.labels[first.test])
    for trial in (job.partition for job in workers.jobs("trial")):  # tuning cannot see the true labels either
        np.testing.assert_array_equal(
            trial.test_labels, first.train_labels[first.train.searchsorted(trial.test)]
        )
    assert set(summary.results.jobs.label_noise) == {noise}


def test_a_method_that_declines_gets_a_dash_and_no_job(run, tmp_path):
    class Picky(Average):
        name = "picky"

        @classmethod
        def declines(cls, task, settings):
            return f"{task.classes} classes are too many"

    summary, workers = run(methods=["average", Picky], tune=1)
    assert {job.method.name for task in workers.tasks for job in task.jobs} == {"average"}
    assert summary.failures == []
    assert "3 classes are too many" in (tmp_path / "report" / "leaderboard.md").read_text()


def test_methods_from_one_factory_are_different_jobs(run):
    def made(name, loss_weight):
        loss = lambda self, output, batch: loss_weight * Average.loss(self, output, batch)  # noqa: E731
        return type("Made", (Average,), {"name": name, "loss": loss, "__module__": __name__})

    accuracy = run(methods=[made("learns", 1), made("unlearns", -1)])[0].results.jobs.accuracy
    assert accuracy[0] > 0.8 > accuracy[1]


def test_a_reloaded_method_is_trained_again(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "edited", None)
    for factor in ("1", "2.0"):
        (tmp_path / "edited.py").write_text(EXAMPLE.read_text().replace("* entropy", f"* entropy * {factor}"))
        del sys.modules["edited"]
        importlib.invalidate_caches()
        assert run(methods=[importlib.import_module("edited").EntropyGate])[0].trained == 1


def test_other_numbers_of_folds_get_other_tables(run):
    run(split="kfold")
    assert set(run(split="kfold", folds=3, methods="carg")[0].results.jobs.split) == {"kfold", "3-fold"}


def test_studies_leave_the_tables_with_the_cell_that_they_varied(run, monkeypatch):
    monkeypatch.setattr("viewbench.runner.publish", lambda *given, **options: None)
    run(sweeps={"average": {"lr": [0.1]}})
    assert set(run(sweeps={"average": {"lr": [0.2]}})[0].results.jobs.variant) == {"", "lr=0.1", "lr=0.2"}
    assert run(set={"epochs": 2})[0].results.jobs.variant.tolist() == [""]


def test_the_caption_says_when_methods_ran_unequal_numbers_of_seeds(run, tmp_path):
    run(seeds=2)
    assert "unequal" not in (tmp_path / "report" / "leaderboard.md").read_text()
    run(methods="carg")
    assert "unequal numbers of seeds on data" in (tmp_path / "report" / "leaderboard.md").read_text()
