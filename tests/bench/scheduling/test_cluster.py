"""A real Dask scheduler and real workers, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
from command_line import PATIENCE, wait_until
from small_runs import run_toy, scores, wait_for_end, waiting_process

from viewbench.errors import InputError

distributed = pytest.importorskip("distributed")

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """Its workers run in a folder of their own, which holds neither the data nor the plugin."""

    def __init__(self, folder):
        self.folder, self._processes = folder, []
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))
        self.client = distributed.Client(self.address, timeout=PATIENCE, set_as_default=False)

    def add_worker(self, *flags, **environment):
        count = len(self.client.nthreads())
        self._start(
            "worker", self.address, "--local-directory", ".", "--nthreads", "4", *flags, **environment
        )
        wait_until(lambda: len(self.client.nthreads()) > count)

    def _start(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK]
        options = {"cwd": self.folder, "env": os.environ | environment, "stderr": subprocess.DEVNULL}
        self._processes.append(psutil.Popen(command, **options))
        return self._processes[-1]

    def close(self):
        self.client.close()
        for process in (each for each in self._processes if each.poll() is None):
            for each in (*process.children(), process):
                each.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path / "far")
    yield cluster
    cluster.close()


def test_a_worker_killed_mid_run_leaves_the_table_of_a_local_run(cluster, tmp_path):
    methods, options = "sound,waits,raises", {"stress": True, "workers": 2}
    cluster.add_worker("--no-nanny")
    cluster.add_worker("--no-nanny")
    (cluster.folder / "waits").touch()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run_toy, tmp_path, methods, scheduler=cluster.address, **options)
        child = waiting_process(cluster.folder)
        child.parent().kill()
        wait_for_end([child])
        (cluster.folder / "waits").unlink()
        assert not running.result(PATIENCE).failures

    remote, local = tmp_path / "out", tmp_path / "local"
    run_toy(tmp_path, methods, stress=True, out=local)
    pd.testing.assert_frame_equal(scores(remote), scores(local), check_exact=True)
    assert (remote / "robustness.csv").read_bytes() == (local / "robustness.csv").read_bytes()
    assert cluster.client.run(lambda: "torch" in sys.modules).popitem()[1] is False  # so no thread trained


def test_a_timeout_fails_only_its_job_under_a_nanny(cluster, tmp_path):
    cluster.add_worker()
    plugin = tmp_path / "hangs.py"
    plugin.write_text(
        "import time\nfrom viewbench.methods import Solver\n"
        "class Hangs(Solver):\n    name = 'hangs'\n    def fit(self, rows): time.sleep(600)\n"
    )
    summary = run_toy(tmp_path, "hangs", plugins=plugin, seeds=1, timeout=0.5, scheduler=cluster.address)
    [failure] = summary.failures
    assert failure.cause == "it ran past the timeout of 0.5 s"
    assert len(cluster.client.nthreads()) == 1


def test_a_cluster_that_cannot_serve_is_refused(cluster, tmp_path):
    with pytest.raises(InputError, match="has no workers"):
        run_toy(tmp_path, "sound", scheduler=cluster.address)
    assert not (tmp_path / "out").exists()

    edited = tmp_path / "edited" / "viewbench"
    for package in ("", "datasets", "methods", "reports"):
        source = Path(sys.modules[f"viewbench.{package}".strip(".")].__file__).parent
        shutil.copytree(source, edited / package, dirs_exist_ok=True)
    with (edited / "training" / "loop.py").open("a") as file:
        file.write("CURVE_POINTS = 3\n")
    cluster.add_worker("--no-nanny")  # passed over, since the other offers a GPU
    cluster.add_worker("--no-nanny", "--resources", "GPU=1", PYTHONPATH=str(edited.parent))
    with pytest.raises(InputError, match=r"refused: .* other source for viewbench\.training\.loop"):
        run_toy(tmp_path, "sound", scheduler=cluster.address, devices="auto")
    assert not list(tmp_path.glob("out/store/jobs/*"))


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("viewbench.scheduling.cluster.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            run_toy(tmp_path, "sound", scheduler=address)


def test_without_dask_the_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="pip install distributed"):
        run_toy(tmp_path, "sound", scheduler="anywhere")


def test_a_lost_scheduler_ends_the_run(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("viewbench.scheduling.cluster.SECONDS_TO_CONNECT", 2)
    cluster.add_worker("--no-nanny")
    (cluster.folder / "waits").touch()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run_toy, tmp_path, "waits", scheduler=cluster.address)
        waiting_process(cluster.folder)
        cluster.client.close()
        cluster.scheduler.kill()
        with pytest.raises(InputError, match="is gone"):
            running.result(PATIENCE)
    assert not list(tmp_path.glob("out/store/jobs/*"))
