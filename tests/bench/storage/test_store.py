"""The results folder: its format, its damage, and who may write in it."""

import json
import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from command_line import PATIENCE, start_viewbench, viewbench, wait_until
from small_runs import FORMAT_1, run_toy, scores, stored_folder, toy_command, waiting_process

from viewbench.errors import InputError
from viewbench.storage.index import Index
from viewbench.storage.records import Record
from viewbench.storage.results import read_results
from viewbench.storage.store import Store


def test_a_folder_of_format_1_is_read():
    results = read_results(Store(FORMAT_1))
    stored, columns = pd.read_csv(FORMAT_1 / "results.csv"), ["key", "seed", "accuracy", "nll", "latency_ms"]
    pd.testing.assert_frame_equal(results.jobs[columns], stored[columns])
    assert results.jobs.accuracy.tolist() == pytest.approx([11 / 12, 7 / 12])
    assert results.robustness.accuracy.tolist() == pytest.approx(
        pd.read_csv(FORMAT_1 / "robustness.csv").accuracy.tolist()
    )
    arrays = results.arrays(stored.key[0])
    assert (arrays["probs"].argmax(1) == arrays["labels"]).sum() == 11


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    (tmp_path / "viewbench.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2, and this viewbench reads up to 1"):
        Store.create(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("name", ["store", "mlflow.db", "viewbench.json"])
def test_a_folder_with_the_users_own_files_under_our_names_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not viewbench's"):
        Store.create(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_no_cut_or_flipped_byte_passes_for_a_result(tmp_path):
    store, record = Store.create(tmp_path), Record("jobs", "k", {"status": "ok"}, {"x": np.arange(4.0)})
    with store.locked():
        store.write([record])
    whole = store.path("jobs", "k").read_bytes()
    for at in range(len(whole)):
        flips = (whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :] for bit in range(8))
        for damaged in (whole[:at], *flips):
            store.path("jobs", "k").write_bytes(damaged)
            if found := store.find("jobs", "k", arrays=True):  # only padding has changed
                assert found.info == record.info
                np.testing.assert_array_equal(found.arrays["x"], record.arrays["x"], strict=True)


def test_a_stack_that_was_killed_while_it_moved_in_arrives_whole(tmp_path):
    store = Store(stored_folder(tmp_path / "out"))
    keys = store.keys("jobs")
    (store.root / "incoming").mkdir()
    store.path("jobs", keys[1]).rename(store.root / "incoming" / f"jobs.{keys[1]}")
    with store.locked():
        assert all(store.has("jobs", key) for key in keys)


def test_a_full_disk_and_a_damaged_file_cost_only_their_own_jobs(tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # under the limit, Python would cache cut-off files

    def leave_no_room():  # for the wide model alone
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    # The cheap model's many epochs put it first.
    changes, out = {"sound.epochs": 30, "raises.hidden": 1000, "raises.epochs": 1}, tmp_path / "out"
    flags = [f"--set={name}={value}" for name, value in changes.items()]
    command = toy_command(tmp_path, "sound,raises", "--no-track", *flags)
    done = viewbench(*command, cwd=tmp_path, preexec_fn=leave_no_room, status=2)
    assert done.stderr.splitlines()[-1].startswith(f"error: there is no room to write in {out.resolve()}")

    first, second = out.glob("store/jobs/*")
    first.write_bytes(first.read_bytes()[:-9])
    kept = second.stat().st_mtime_ns
    summary = run_toy(tmp_path, "sound,raises", set=changes)
    assert f"{first.name} is damaged" in caplog.text
    assert (summary.trained, summary.reused, second.stat().st_mtime_ns) == (3, 1, kept)
    assert scores(out).status.tolist() == ["ok"] * 4


def test_two_runs_into_one_folder_take_turns(tmp_path, caplog):
    (tmp_path / "waits").touch()
    first = start_viewbench(*toy_command(tmp_path, "waits,sound", "--no-track"), cwd=tmp_path)
    waiting_process(tmp_path)
    with ThreadPoolExecutor() as threads:
        second = threads.submit(run_toy, tmp_path, "sound")
        wait_until(lambda: "Waiting for another viewbench" in caplog.text)
        (tmp_path / "waits").unlink()
        assert (second.result(PATIENCE).trained, second.result().reused) == (0, 2)
    first.communicate(timeout=PATIENCE)
    assert first.returncode == 0
    assert sorted(scores(tmp_path / "out").method) == ["sound", "sound", "waits", "waits"]


def test_the_order_of_rows_does_not_show_an_interruption():
    def listed(*runs):
        index = Index()
        for names in runs:
            labels = [{"dataset": name, "method": name, "study": "", "variant": ""} for name in names]
            cards = {name: {"fingerprint": ""} for name in names}
            index.add([{"labels": each, "signature": "", "jobs": []} for each in labels], cards, cards)
        cells = [cell["labels"]["method"] for cell in index.cells]
        return {"".join(order) for order in (cells, index.methods, index.datasets)}

    assert listed("x", "c", "abc") == listed("x", "abc") == {"xabc"}
    assert listed("abc", "a") == {"abc"}
