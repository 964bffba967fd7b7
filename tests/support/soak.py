"""Kill a run at random moments, again and again, and check that it ends as an undisturbed one does.

python tests/support/soak.py KILLS [SEED]
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from command_line import PATIENCE, start_viewbench, viewbench, wait_until
from small_runs import mlflow_runs, scores, toy_command, wait_for_end

FULL = ["average,tmc,bv,ssv", "--tune", 2, "--stress", "--set", "epochs=20"]


def kill(run):
    run.kill()


def kill_all(run):
    os.killpg(run.pid, signal.SIGKILL)


def terminate(run):
    run.terminate()


def ctrl_c(run):
    os.killpg(run.pid, signal.SIGINT)


def soak(folder, kills, seed, experiment):
    """Returns how often the results were finished and checked. Each time, the next run starts afresh."""
    chance, out, command = random.Random(seed), folder / "out", toy_command(folder, *experiment)
    started = time.monotonic()
    viewbench(*command, cwd=folder)
    duration, undisturbed = time.monotonic() - started, out.rename(folder / "undisturbed")

    run = start_viewbench(*command, cwd=folder)
    wait_until(lambda: any(out.glob("store/tracking/new/*.db")) or (out / "mlflow.db").exists())
    _strike(run, kill_all, out)  # the first falls while MLflow creates its database

    struck, checked = 1, 0
    while struck < kills:
        run, seconds = start_viewbench(*command, cwd=folder), chance.uniform(0.1, 0.8) * duration
        time.sleep(lead := chance.uniform(0, seconds))
        _kill_workers(run)  # the run must get over this by itself
        try:
            output, _ = run.communicate(timeout=seconds - lead)
        except subprocess.TimeoutExpired:
            _strike(run, chance.choice([kill, kill_all, terminate, ctrl_c]), out)
            struck += 1
        else:
            assert run.returncode == 0, output
            _compare(out, undisturbed)
            shutil.rmtree(out)
            checked += 1
    viewbench(*command, cwd=folder)
    _compare(out, undisturbed)
    return checked + 1


def _kill_workers(run):
    for child in psutil.Process(run.pid).children():
        with suppress(psutil.Error):
            if "MALLOC_TRIM_THRESHOLD_" in child.environ():
                child.kill()
                print("killed a worker", flush=True)


def _strike(run, blow, out):
    before, children = _finished(out), psutil.Process(run.pid).children(recursive=True)
    with suppress(ProcessLookupError):
        blow(run)
    output, _ = run.communicate(timeout=PATIENCE)  # it ends once no orphan holds the pipe
    wait_for_end(children)
    assert "Traceback" not in output, output
    assert before.items() <= _finished(out).items()
    print(f"{blow.__name__:9} with {len(before)} jobs stored", flush=True)


def _finished(out):
    return {file.name: file.stat().st_mtime_ns for file in out.glob("store/jobs/*")}


def _compare(out, undisturbed):
    pd.testing.assert_frame_equal(scores(out), scores(undisturbed), check_exact=True)
    if (undisturbed / "robustness.csv").exists():
        assert (out / "robustness.csv").read_bytes() == (undisturbed / "robustness.csv").read_bytes()
    runs = mlflow_runs(out / "mlflow.db")
    assert runs == mlflow_runs(undisturbed / "mlflow.db")
    assert len(runs) == len(_finished(out))
    assert {each.name for each in out.glob("[!.]*")} == {each.name for each in undisturbed.iterdir()}


if __name__ == "__main__":
    kills, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory() as folder:
        checked = soak(Path(folder), kills, seed, FULL)
    print(f"After {kills} kills, all {checked} finished folders equal the undisturbed one.")
