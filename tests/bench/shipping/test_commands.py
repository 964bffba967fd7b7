"""`viewbench fit` and `viewbench predict`."""

import signal
import subprocess
import sys
from logging import getLogger
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sensors import PLUGIN, QUICK, quick, readings, view_of

from viewbench import FusionClassifier
from viewbench.cli import main

TABLE, LABELS = readings()
TABLE.index = pd.Index([f"P{number:02}" for number in range(60)], name="id")
FIT = "fit -m carg " + " ".join(f"--set {name}={value}" for name, value in QUICK.items())
PROBABILITIES = ["probability_blocked", "probability_ok", "probability_worn"]


@pytest.fixture
def viewbench(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds `pumps/`, and returns its standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # `main` sets these up for a process of its own
    monkeypatch.setattr(getLogger("viewbench"), "handlers", [])
    monkeypatch.setattr(getLogger("viewbench"), "propagate", True)
    Path("pumps").mkdir()
    pd.Series(LABELS, TABLE.index, name="label").to_csv("pumps/labels.csv")
    for view in ("heat", "sound"):
        view_of(TABLE, view).to_csv(f"pumps/{view}.csv")

    def run(command, status=0):
        monkeypatch.setattr(sys, "argv", ["viewbench", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        errors = capsys.readouterr().err
        assert stop.value.code == status, errors
        return errors

    return run


def test_the_commands_give_what_the_estimator_gives(viewbench):
    viewbench(f"{FIT} -d pumps --seed 2 --out m")
    viewbench("predict m pumps --out out.csv")
    written, model = pd.read_csv("out.csv"), quick("carg", seed=2).fit(TABLE, LABELS)

    assert list(written) == ["id", "label", *PROBABILITIES, "uncertainty", "weight_heat", "weight_sound"]
    assert written["id"].tolist() == TABLE.index.tolist()
    assert written["label"].tolist() == model.predict(TABLE).tolist()
    parts = [model.predict_proba, model.predict_uncertainty, model.predict_view_weights]
    np.testing.assert_allclose(written.iloc[:, 2:], np.column_stack([f(TABLE) for f in parts]), atol=1e-6)


def test_a_wide_table_in_another_order_gives_the_same_and_keeps_its_order(viewbench):
    TABLE.iloc[::-1, ::-1].to_csv("wide.csv")
    viewbench(f"{FIT} -d pumps --out m")
    for source in ("pumps", "wide.csv"):
        viewbench(f"predict m {source} --out out/{source}")
    reordered = pd.read_csv("out/wide.csv")[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(reordered, pd.read_csv("out/pumps"), atol=1e-6)


def test_absent_and_missing_views_are_reported(viewbench):
    viewbench(f"{FIT} -d pumps --out m")
    view_of(TABLE, "heat")[3:].to_csv("pumps/heat.csv")
    assert "View 'heat' is missing in 3 of 60 rows" in viewbench("predict m pumps --out out.csv")
    Path("pumps/heat.csv").unlink()
    assert "View 'heat' is absent" in viewbench("predict m pumps --out out.csv")
    assert (pd.read_csv("out.csv")["weight_heat"] == 0).all()


def test_the_model_remembers_the_roles(viewbench):
    TABLE.rename_axis("serial").assign(fault=np.arange(60) % 3).to_csv("wide.csv")
    viewbench(f"{FIT} -d wide.csv --id serial --label fault --views sound --out m")
    viewbench("predict m wide.csv --out out.csv")
    assert pd.read_csv("out.csv")["id"].tolist() == TABLE.index.tolist()

    table, model = pd.read_csv("wide.csv"), FusionClassifier.load("m")
    assert model.view_names_ == ["sound"]
    assert model.predict(table).tolist() == pd.read_csv("out.csv")["label"].tolist()  # as integers


@pytest.mark.parametrize(("source", "rows"), [("breast_cancer", 569), ("arrays.npz", 60)])
def test_catalogue_names_and_array_files_serve_too(viewbench, source, rows):
    np.savez("arrays.npz", a=TABLE.iloc[:, :2], b=TABLE.iloc[:, 2:4], y=LABELS)
    viewbench(f"{FIT} -d {source} --out m")
    viewbench(f"predict m {source} --out out.csv")
    assert pd.read_csv("out.csv")["id"].tolist() == list(range(1, rows + 1))


def test_names_that_look_like_formulas_stay_text(viewbench):
    table, labels = readings(classes=("=1+1", '@a,"b"', "-3"))
    table = table.rename(columns=lambda name: name.replace("heat", "=heat"))
    table.assign(id=[f"+A{n}" for n in range(60)], label=labels).to_csv("wide.csv", index=False)
    viewbench(f"{FIT} -d wide.csv --out m")
    viewbench("predict m wide.csv --out out.csv")
    written = pd.read_csv("out.csv", dtype=str)
    assert set(written["label"]) == {"'=1+1", '\'@a,"b"', "-3"}
    assert written["id"][0] == "'+A0"
    assert {"probability_=1+1", 'probability_@a,"b"', "weight_=heat"} < set(written)


def test_a_plugin_s_model_asks_for_the_plugin(viewbench):
    Path("summed.py").write_text(PLUGIN)
    viewbench("fit -d pumps -m summed --set epochs=1 --plugin summed.py --out m")
    assert "--plugin" in viewbench("predict m pumps --out out.csv", status=2)
    viewbench("predict m pumps --plugin summed.py --out out.csv")
    assert list(pd.read_csv("out.csv")) == ["id", "label", *PROBABILITIES, "uncertainty"]


def test_tuning_chooses_the_settings_that_were_left_free(viewbench):
    fixed = "--set epochs=5 --set hidden=8 --set dropout=0.1"
    said = viewbench(f"fit -d pumps -m average {fixed} --tune 10 --workers 1 --out m")
    settings = FusionClassifier.load("m").settings
    assert f"lr={settings['lr']}" in said
    assert settings["lr"] > 5e-3  # in five steps, the default rate learns too little
    assert settings["dropout"] == 0.1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{FIT} -d pumps --out pumps/heat.csv", "is not a viewbench model"),
        (f"{FIT} -d pumps --out pumps", "is not a viewbench model"),
        (f"{FIT} -d pumps --set lr=1e30 --out m", "carg failed"),
        (f"{FIT} -d pumps --set epoch=1 --out m", "did you mean 'epochs'"),
        (f"{FIT} -d pumps --device cuda:99 --out m", "there is no cuda:99"),
        ("predict m pumps --out m", "is not a file of predictions"),
        ("predict m pumps --out pumps/labels.csv", "is not a file of predictions"),
        ("predict m pumps --out pumps/out.csv", "would be read as a view"),
        ("predict absent pumps --out out.csv", "there is no model file"),
        ("predict pumps/heat.csv pumps --out out.csv", "is not a viewbench model"),
        ("predict m pumps/labels.csv --out out.csv", "has none of the model's views"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(viewbench, command, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    quick().fit(TABLE, LABELS).save("m")
    before = files()
    [line] = viewbench(command, status=2).splitlines()
    assert message in line
    assert files() == before


def test_help_and_prediction_import_only_what_they_need(viewbench):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "viewbench", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    viewbench(f"{FIT} -d pumps --out m")
    assert imported("fit", "--help") & {"typer", "numpy", "torch"} == {"typer"}
    heavy = {"torch", "mlflow", "optuna", "matplotlib", "sklearn"}
    assert imported("predict", "m", "pumps", "--out", "out.csv") & heavy == {"torch"}
