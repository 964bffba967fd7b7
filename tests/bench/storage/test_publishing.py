"""Rendering into a folder that may also hold the user's files."""

from dataclasses import replace

import pandas as pd
import pytest
from small_runs import stored_folder

from viewbench.storage.files import csv_bytes
from viewbench.storage.publishing import publish
from viewbench.storage.results import read_results
from viewbench.storage.store import Store


@pytest.fixture
def folder(tmp_path):
    folder = stored_folder(tmp_path / "moved here")
    for table in folder.glob("*.csv"):
        table.unlink()
    return folder


def render(folder, stress=True, force=False):
    store = Store(folder)
    results = read_results(store)
    with store.locked():
        shown = results if stress else replace(results, robustness=results.robustness[:0])
        publish(store, shown, figures=False, force=force)


def test_a_moved_folder_reports_and_is_not_rendered_twice(folder):
    render(folder)
    page = folder / "report" / "leaderboard.md"
    assert "75.0" in page.read_text()  # the mean of 11/12 and 7/12
    written = page.stat().st_mtime_ns
    render(folder)
    assert page.stat().st_mtime_ns == written
    page.unlink()
    render(folder)
    assert page.exists()


def test_the_users_files_are_never_overwritten_or_removed(folder):
    (folder / "report").mkdir()
    (folder / "results.csv").write_text("there before")
    (folder / "report" / "notes.txt").write_text("notes")
    render(folder)
    (folder / "results.csv").write_text("edited")
    (folder / "robustness.csv").write_text("edited, and no longer ours to show")
    render(folder, stress=False)

    assert (folder / "results.yours-1.csv").read_text() == "there before"
    assert (folder / "results.yours-2.csv").read_text() == "edited"
    assert (folder / "robustness.csv").read_text() == "edited, and no longer ours to show"
    assert (folder / "report" / "notes.txt").read_text() == "notes"
    assert len(pd.read_csv(folder / "results.csv")) == 2


def test_our_own_files_are_replaced_or_removed(folder):
    render(folder)
    render(folder, stress=False)
    assert [file.name for file in folder.rglob("*.csv")] == ["results.csv"]


def test_a_lost_result_shows_as_failed(folder):
    next(folder.glob("store/jobs/*")).write_bytes(b"")
    render(folder)
    assert sorted(pd.read_csv(folder / "results.csv").status) == ["failed", "ok"]


def test_text_is_never_a_formula():
    table = pd.DataFrame({"name": ["=1+1", "@x", "-1.5", "-a", "a=b"], "value": -1})
    assert csv_bytes(table).split()[1:] == [b"'=1+1,-1", b"'@x,-1", b"-1.5,-1", b"'-a,-1", b"a=b,-1"]
