"""Kill a run at random moments, again and again, and check that it ends as an undisturbed one does.

python tests/support/soak.py KILLS [SEED]
"""

import os
import random
import shutil
import signal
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
    wait_until(lambda: (out / "store/tracking/new").exists() or (out / "mlflow.db").exists())
    time.sleep(0.3)
    _strike(run, kill_all, out)  # the first falls while MLflow creates its database

    struck, checked, records = 1, 0, _records(undisturbed)
    while struck < kills:
        run = start_viewbench(*command, cwd=folder)
        if chance.random() < 0.3:
            time.sleep(chance.uniform(0.1, 0.35) * duration)  # while it starts
        else:
            if chance.random() < 0.25:
                _let_store(run, out, min(_records(out) + 1, records))
                _kill_workers(run)  # the run must get over this by itself
            _let_store(run, out, min(_records(out) + chance.randint(1, records // 3), records))
            time.sleep(chance.expovariate(5))
        _strike(run, chance.choice([kill, kill_all, terminate, ctrl_c]), out)
        struck += run.returncode != 0
        if _records(out) == records and struck < kills:
            viewbench(*command, cwd=folder)
            _compare(out, undisturbed)
            shutil.rmtree(out)
            checked += 1
    viewbench(*command, cwd=folder)
    _compare(out, undisturbed)
    return checked + 1


def _records(out):
    return sum(len(list(out.glob(f"store/{kind}/*"))) for kind in ("jobs", "timing", "stress"))


def _let_store(run, out, records):
    """Moments follow the run's progress, so that they cover it however crowded the machine is."""
    wait_until(lambda: _records(out) >= records or run.poll() is not None)


def _kill_workers(run):
    for child in psutil.Process(run.pid).children():
        with suppress(psutil.Error):
            if "MALLOC_TRIM_THRESHOLD_" in child.environ():
                child.kill()
                print("killed a worker", flush=True)


def _strike(run, blow, out):
    before, children = _finished(out), []
    with suppress(ProcessLookupError, psutil.NoSuchProcess):  # it may have ended
        children = psutil.Process(run.pid).children(recursive=True)
        blow(run)
    output, _ = run.communicate(timeout=PATIENCE)  # it ends once no orphan holds the pipe
    wait_for_end(children)
    assert "Traceback" not in output, output
    assert run.returncode not in (1, 2), output
    assert before.items() <= _finished(out).items()
    print(f"{blow.__name__:9} with {_records(out)} records stored", flush=True)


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
