"""Serving a folder's runs in MLflow's own UI."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable

from viewbench.errors import InputError
from viewbench.storage.store import Store
from viewbench.tracking.destination import QUIET_MLFLOW, Destination
from viewbench.tracking.tracker import Tracker

HOST = "127.0.0.1"
# Without the query, a fresh browser opens on a page about language models, which shows no runs.
RUN_TABLE = "/#/experiments/{}/runs?workflowType=machine_learning"
SERVER_ENVIRONMENT = QUIET_MLFLOW | {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PATH": "",  # where it finds `docker`, it contacts the daemon and removes containers
}


def serve(store: Store, port: int, announce: Callable[[str], None]) -> None:
    """Catch the copy up, `announce` the link to the run table, and serve it unless another server does."""
    with Tracker(store) as tracker:
        pass
    destination, experiment = tracker.destination, tracker.copied.experiment
    if experiment is None:
        remedy = (
            "check MLFLOW_TRACKING_URI" if destination.uri else f"delete {destination.database} to rebuild it"
        )
        raise InputError(f"the runs cannot be shown; {remedy}")
    if destination.address.startswith(("http://", "https://")):
        announce(destination.address.rstrip("/") + RUN_TABLE.format(experiment))
        return

    port = _free(port)
    with _start_server(destination, port) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            if server.poll() is None:
                announce(f"http://{HOST}:{port}{RUN_TABLE.format(experiment)}")
            if server.wait():
                raise InputError(f"MLflow's server failed; see {destination.workspace / 'server.log'}")
        finally:
            server.terminate()
            server.wait()


def _start_server(destination: Destination, port: int) -> subprocess.Popen[bytes]:
    options = {
        "backend-store-uri": destination.address,
        "artifacts-destination": destination.workspace / "artifacts",
        "host": HOST,
        "port": port,
        "workers": 1,
        "uvicorn-opts": "--lifespan off",  # its start-up clears files that belong to other MLflow servers
    }
    with (destination.workspace / "server.log").open("wb") as log:
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "mlflow",
                "server",
                *(f"--{name}={value}" for name, value in options.items()),
            ],
            cwd=None if destination.uri else destination.workspace,
            env=os.environ | SERVER_ENVIRONMENT,
            stdout=log,
            stderr=log,
        )


def _free(port: int) -> int:
    """That port or, for 0, any."""
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise InputError(f"port {port} is not free; choose another with --port, or 0 for any") from error


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
