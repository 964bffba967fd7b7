"""Tracking to a real `mlflow server` on loopback, which comes and goes."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import requests
from command_line import PATIENCE, wait_until
from small_runs import mlflow_runs, run_toy, waiting_process

from viewbench.storage.store import Store
from viewbench.tracking.ui import SERVER_ENVIRONMENT, serve


@contextmanager
def mlflow_server(folder, port):
    def is_up():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    flags = ["--backend-store-uri=sqlite:///server.db", "--workers=1", "--uvicorn-opts=--lifespan off"]
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}", *flags]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | SERVER_ENVIRONMENT, process_group=0
    ) as server:
        try:
            wait_until(is_up)
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_a_server_that_stops_mid_run_is_caught_up_and_stops_nothing(tmp_path, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site, database, out = f"http://127.0.0.1:{port}", tmp_path / "server.db", tmp_path / "out"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", site)
    monkeypatch.chdir(tmp_path)
    for gate in ("waits", "waits_again"):
        (tmp_path / gate).touch()

    def pass_gate(name):
        (tmp_path / name).unlink(missing_ok=True)

    with ThreadPoolExecutor() as threads:
        try:
            with mlflow_server(tmp_path, port):
                order = {"sound.epochs": 3, "waits.epochs": 2, "waits_again.epochs": 1}  # longest first
                running = threads.submit(run_toy, tmp_path, "sound,waits,waits_again", set=order, track=True)
                waiting_process(tmp_path)
                wait_until(lambda: [status for _, status in mlflow_runs(database)] == ["FINISHED"] * 2)

            pass_gate("waits")
            wait_until(lambda: "MLflow cannot be updated" in caplog.text)
            wait_until(lambda: len(Store(out).keys("jobs")) == 4)

            with mlflow_server(tmp_path, port):
                pass_gate("waits_again")
                assert not running.result(PATIENCE).failures
                runs = mlflow_runs(database)
                assert [status for _, status in runs] == ["FINISHED"] * 6
                assert not (out / "mlflow.db").exists()

                requests.post(f"{site}/api/2.0/mlflow/experiments/delete", json={"experiment_id": "1"})
                assert mlflow_runs(database) == []
                serve(Store(out), 0, (links := []).append)
                assert mlflow_runs(database) == runs
                assert links == [f"{site}/#/experiments/1/runs?workflowType=machine_learning"]
        finally:
            pass_gate("waits")
            pass_gate("waits_again")
