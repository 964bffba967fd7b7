"""A method that misbehaves costs its own job and no other."""

import os
import re
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest
from command_line import start_viewbench
from small_runs import PLUGIN, mlflow_runs, query, run_toy, scores, toy_command

from viewbench.methods.settings import MethodError

CAUSES = {
    "raises": r"RuntimeError: no \[bold\]luck",
    "diverges": r".*(diverged|finite|NaN).*",
    "crashes": "its worker was killed by SIGKILL",
}
METHODS = ",".join(["sound", *CAUSES])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run with trouble, whose reader has gone as `head` does, and the same again with none."""
    folder = tmp_path_factory.mktemp("troubled")
    out, (reader, writer) = folder / "out", os.pipe()
    for name in CAUSES:
        (folder / name).touch()
    os.close(reader)
    run = start_viewbench(*toy_command(folder, METHODS), cwd=folder, stdout=writer, stderr=-1)
    os.close(writer)
    _, messages = run.communicate()
    first = SimpleNamespace(
        status=run.returncode,
        messages=messages,
        table=scores(out),
        tracked=mlflow_runs(out / "mlflow.db"),
        logs={file: file.read_text() for file in out.resolve().glob("store/logs/*")},
    )
    for name in CAUSES:
        (folder / name).unlink()
    with chdir(folder):
        return first, run_toy(folder, METHODS, track=True), out


def test_stack_mates_and_neighbours_succeed(runs):
    first, _, _ = runs
    failed = first.table.query("status == 'failed'")
    assert sorted(zip(failed.method, failed.seed, strict=True)) == [(name, 1) for name in sorted(CAUSES)]
    assert first.table.query("status == 'ok'").accuracy.notna().sum() == 5
    assert first.status == 1


@pytest.mark.parametrize("method", CAUSES)
def test_the_summary_names_job_cause_and_log(runs, method):
    first, _, _ = runs
    found = re.search(rf"toy / {method} / seed 1 failed: {CAUSES[method]} \(log: (.+)\)", first.messages)
    log = first.logs[Path(found[found.lastindex])]
    assert "settings:" in log
    assert ("in misbehave" in log) == (method == "raises")


def test_a_closed_pipe_is_no_error(runs):
    assert not re.search("Traceback|Broken pipe", runs[0].messages)
    assert "3 jobs failed" in runs[0].messages


def test_the_next_run_retries_only_the_failures(runs):
    _, second, out = runs
    assert (second.trained, second.reused, second.failures) == (3, 5, [])
    assert scores(out).status.tolist() == ["ok"] * 8
    assert not list(out.glob("store/logs/*"))


def test_a_failed_mlflow_run_is_replaced_by_its_retry(runs):
    first, _, out = runs
    failed = [name for name, status in first.tracked if status == "FAILED"]
    assert failed == [f"{method} / seed 1 / toy" for method in sorted(CAUSES)]
    assert mlflow_runs(out / "mlflow.db") == [(name, "FINISHED") for name, _ in first.tracked]
    assert query(out / "mlflow.db", "select count(*) from latest_metrics where key = 'latency_ms'") == [(8,)]
    assert not list(out.parent.rglob("mlruns"))


def test_failed_trials_are_mentioned_but_fail_no_run(tmp_path, caplog):
    summary = run_toy(tmp_path, "untunable", seeds=1, tune=2, track=True)
    assert not summary.failures
    assert summary.results.jobs.status.tolist() == ["ok"]
    assert re.search(r"passed over 3 fits .*trial 1.*not that rate", caplog.text)

    sql = """select experiments.name like '% trials', status, count(*) from runs
             join experiments using (experiment_id) where runs.lifecycle_stage = 'active' group by 1, 2"""
    assert query(tmp_path / "out" / "mlflow.db", sql) == [
        (0, "FINISHED", 1),
        (1, "FAILED", 3),
        (1, "FINISHED", 3),
    ]


@pytest.mark.parametrize("hook", ["declines", "search_space", "structural", "trained_as"])
def test_a_method_that_raises_while_it_is_planned_is_named(tmp_path, hook):
    plugin = tmp_path / "picky.py"
    source = f"\nclass Picky(Sound):\n    name = 'picky'\n    @classmethod\n    def {hook}(cls, *_): 1 / 0\n"
    plugin.write_text(PLUGIN.read_text() + source)
    with pytest.raises(MethodError, match=rf"Picky.{hook} raised ZeroDivisionError.*picky.py:\d+"):
        run_toy(tmp_path, "picky", plugins=plugin, tune=2)
