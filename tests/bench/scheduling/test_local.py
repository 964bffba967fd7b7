import weakref

import joblib
import pytest
from small_runs import run_toy

from viewbench import runner
from viewbench.planning import selection
from viewbench.scheduling import local


def test_the_coordinator_gives_up_its_own_copy_of_the_data(tmp_path, monkeypatch):
    load, loaded, alive = selection.load_dataset, [], []

    def watched(*arguments):
        dataset = load(*arguments)
        loaded.append(weakref.ref(dataset.views["left"]))
        return dataset

    monkeypatch.setattr(selection, "load_dataset", watched)
    monkeypatch.setattr(
        runner, "publish", lambda *_, **__: alive.extend(each() is not None for each in loaded)
    )
    assert not run_toy(tmp_path, "sound").failures
    assert alive == [False]


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="it needs two cores")
@pytest.mark.parametrize(("seconds", "threads"), [(0, "2"), (30, "1")])
def test_a_lone_stack_takes_all_the_cores_if_it_is_long(seconds, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "SECONDS_WORTH_THREADS", seconds)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts_threads").touch()
    run_toy(tmp_path, "counts_threads", workers=2)
    assert (tmp_path / "counts_threads").read_text() == threads
