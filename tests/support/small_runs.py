"""Experiments that take no longer than starting a worker, and ways to look at what they leave."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from command_line import wait_until
from rich.console import Console

PLUGIN = Path(__file__).with_name("troubled_methods.py")
FORMAT_1 = Path(__file__).parents[1] / "bench" / "storage" / "format1"
TIMES = ["train_seconds", "inference_ms", "latency_ms"]


def toy_file(folder):
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    views = {name: random.normal(labels[:, None], size=(60, 3)) for name in ("left", "right")}
    np.savez(folder / "toy.npz", labels=labels, **views)
    return folder / "toy.npz"


def toy_command(folder, methods, *flags):
    """The arguments of `viewbench`, to be run in `folder`. The results go to its `out`."""
    data = ["-d", toy_file(folder), "--plugin", PLUGIN, "-m", methods]
    return ["run", *data, "--seeds", 2, "--workers", 1, "--devices", "cpu", "--out", "out", *flags]


def run_toy(folder, methods, **options):
    """The same in this process, which has done its imports already."""
    from viewbench.planning.experiment import Experiment
    from viewbench.runner import run_experiment

    defaults = {"seeds": 2, "workers": 1, "devices": "cpu", "track": False, "out": folder / "out"}
    experiment = Experiment.of(
        datasets=toy_file(folder), methods=methods, **{"plugins": PLUGIN} | defaults | options
    )
    return run_experiment(experiment, Console(file=io.StringIO()))


def stored_folder(path):
    """A copy of a finished folder: `average` on two seeds, timed and stressed."""
    return shutil.copytree(FORMAT_1, path)


def scores(folder):
    """All of results.csv that does not depend on the clock."""
    return pd.read_csv(folder / "results.csv").drop(columns=TIMES)


def waiting_process(folder):
    """The worker in which the method `waits` has begun to wait."""
    return psutil.Process(int(wait_until((folder / "waits").read_text)))


def wait_for_end(processes):
    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, processes)))


def query(database, sql, *values):
    with (
        closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True, timeout=60)) as connection,
        connection,
    ):
        return connection.execute(sql, values).fetchall()


def mlflow_runs(database):
    """The runs that MLflow shows, as sorted (name, status), read without its help."""
    if not database.exists():
        return []
    return sorted(query(database, "select name, status from runs where lifecycle_stage = 'active'"))
