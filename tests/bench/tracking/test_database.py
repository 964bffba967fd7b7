"""The copy in a folder's own mlflow.db, read here with plain SQL."""

import json
import shutil
import signal
import socket
import urllib.request

import pandas as pd
import psutil
import pytest
from command_line import PATIENCE, start_viewbench, wait_until
from small_runs import FORMAT_1, mlflow_runs, query, stored_folder, wait_for_end

from viewbench.child import Child
from viewbench.errors import InputError
from viewbench.storage.store import Store
from viewbench.tracking.tracker import Tracker
from viewbench.tracking.ui import serve

RUNS = [("average / seed 0 / toy", "FINISHED"), ("average / seed 1 / toy", "FINISHED")]
OF_SEED_0 = (
    "run_uuid in (select run_uuid from runs where name like '%seed 0%' and lifecycle_stage = 'active')"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Copied before its timing and stress results arrived, and again after. Then moved."""
    folder, later = stored_folder(tmp_path_factory.mktemp("tracked") / "odd %41 é?#"), ("timing", "stress")
    for kind in later:
        (folder / "store" / kind).rename(folder / kind)
    with Tracker(Store(folder)):
        wait_until(lambda: mlflow_runs(folder / "mlflow.db") == RUNS)
        for kind in later:
            (folder / kind).rename(folder / "store" / kind)
    return folder.rename(folder.with_name("moved"))


def test_a_run_holds_its_jobs_settings_scores_curve_and_dataset(folder):
    database, job = folder / "mlflow.db", pd.read_csv(FORMAT_1 / "results.csv").iloc[0]
    assert query(database, "select count(*) from runs") == [(2,)]  # so later results joined the first runs
    params, metrics, tags = (
        dict(query(database, f"select key, value from {table} where {OF_SEED_0}"))
        for table in ("params", "latest_metrics", "tags")
    )
    labels = {"dataset": "toy", "method": "average", "seed": 0, "protocol": "fair", "split": "holdout"}
    assert {
        name: str(value) for name, value in (json.loads(job.settings) | labels).items()
    }.items() <= params.items()
    for name in ("accuracy", "nll", "params", "train_seconds", "latency_ms"):
        assert metrics[name] == pytest.approx(job[name])
    noisy = pd.read_csv(FORMAT_1 / "robustness.csv").query("seed == 0 and fault == 'noise'")
    assert metrics["stress/noise"] == pytest.approx(noisy.accuracy.mean())
    assert (tags["viewbench.key"], tags["in_tables"]) == (job.key, "yes")

    points = f"select count(*), max(step) from metrics where key = ? and {OF_SEED_0}"
    assert query(database, points, "train/nll") == [(25, 30)]
    assert query(database, points, "accuracy") == [(1, 0)]
    assert (
        query(database, "select name from datasets join inputs on source_id = dataset_uuid") == [("toy",)] * 2
    )


def test_a_current_copy_does_not_load_mlflow(folder, monkeypatch):
    calls = []
    monkeypatch.setattr(Child, "call", lambda *arguments: calls.append(arguments))
    with Tracker(Store(folder)) as tracker:
        pass
    assert (calls, tracker.copied.experiment) == ([], "1")


def test_whatever_is_lost_is_rebuilt(folder, tmp_path):
    database = shutil.copytree(folder, tmp_path / "copy") / "mlflow.db"
    losses = [
        lambda: query(database, f"update runs set status = 'RUNNING' where {OF_SEED_0}"),  # as after a kill
        lambda: query(database, "update runs set lifecycle_stage = 'active'"),  # which makes a duplicate
        lambda: query(database, "update runs set lifecycle_stage = 'deleted'"),
        database.unlink,
    ]
    with Tracker(Store(database.parent)) as tracker:
        for lose in losses:
            with tracker.beside(alone=True):
                lose()
                assert mlflow_runs(database) != RUNS
            with tracker.beside(alone=False):
                wait_until(lambda: mlflow_runs(database) == RUNS)


def test_the_ui_serves_a_moved_and_busy_folder_on_loopback(folder):
    with Store(folder).locked():
        ui = start_viewbench("ui", folder, "--port", 0)
        try:
            site, route = ui.stdout.readline().split()[-1].split("/#")
            assert route == "/experiments/1/runs?workflowType=machine_learning"
            search = urllib.request.Request(
                f"{site}/api/2.0/mlflow/runs/search",
                json.dumps({"experiment_ids": ["1"]}).encode(),
                {"Content-Type": "application/json"},
            )
            with urllib.request.urlopen(search) as answer:
                assert len(json.load(answer)["runs"]) == 2
            servers = psutil.Process(ui.pid).children(recursive=True)
            assert {each.laddr.ip for server in servers for each in server.net_connections()} == {"127.0.0.1"}
            assert not any(shutil.which("docker", path=server.environ()["PATH"]) for server in servers)
        finally:
            ui.send_signal(signal.SIGTERM)
            ui.communicate(timeout=PATIENCE)
    wait_for_end(servers)
    assert not list(folder.rglob("mlruns"))


def test_a_port_in_use_is_named(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is not free"):
        serve(Store(folder), taken.getsockname()[1], print)
