import weakref

from small_runs import run_toy

from viewbench import runner
from viewbench.planning import selection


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
