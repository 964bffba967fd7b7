import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from in_process import InProcess, run_here

from viewbench.contract import toy
from viewbench.datasets.dataset import Dataset
from viewbench.datasets.splits import outer_splits
from viewbench.planning.cells import plan_cells
from viewbench.planning.experiment import Experiment
from viewbench.planning.selection import open_registry
from viewbench.planning.tuning import Search

DATA = toy()
QUICK = {"epochs": 4, "hidden": 8}


@pytest.fixture
def tune(monkeypatch):
    return partial(run_here, monkeypatch, datasets=DATA, methods="average", tune=12, set=QUICK)


def settings_tried(workers):
    return {job.variant: job.settings for job in workers.jobs("trial")}


def test_trials_stay_inside_their_own_splits_training_rows(tune, tmp_path):
    _, workers = tune(tmp_path, seeds=2, tune=6)
    assert len(workers.jobs("trial")) == 2 * 6 * 3  # seeds, trials, inner folds
    for job in workers.jobs("trial"):
        [outer] = outer_splits(DATA, "holdout", job.partition.seed)
        assert sorted([*job.partition.train, *job.partition.test]) == outer.train.tolist()
    assert [len(job.partition.train) for job in workers.jobs("result")] == [96, 96]


def test_other_test_rows_change_neither_the_trials_nor_the_choice(tune, tmp_path):
    is_test = np.isin(np.arange(len(DATA)), outer_splits(DATA, "holdout", 0)[0].test)[:, None]
    other = replace(
        DATA, views={name: np.where(is_test, -7 * view, view) for name, view in DATA.views.items()}
    )
    (first, one), (second, another) = tune(tmp_path / "a"), tune(tmp_path / "b", datasets=other)
    assert settings_tried(one) == settings_tried(another)
    assert first.results.jobs.tuned[0] == second.results.jobs.tuned[0]
    assert first.results.jobs.nll[0] != second.results.jobs.nll[0]


def test_on_shuffled_labels_tuned_accuracy_stays_at_chance(tune, tmp_path):
    rng = np.random.default_rng(0)
    noise = Dataset.from_arrays(list(rng.normal(size=(2, 150, 30))), rng.permutation(150) % 2)
    summary, _ = tune(tmp_path, datasets=noise, split="kfold", tune=10, set={"epochs": 10, "hidden": 16})
    assert abs(summary.results.jobs.accuracy.mean() - 0.5) < 0.1  # 2.5 standard errors of 150 rows


def test_the_defaults_are_trial_0_and_what_the_user_sets_is_not_searched(tune, tmp_path):
    summary, workers = tune(tmp_path, set=QUICK | {"dropout": 0.1, "weight_decay": 0})
    tried = settings_tried(workers)
    assert (tried["trial 0"]["lr"], tried["trial 0"]["lambda_aux"]) == (5e-3, 0.6)
    assert {each["dropout"] for each in tried.values()} == {0.1}
    assert json.loads(summary.results.jobs.tuned[0]).keys() == {"lr", "lambda_aux"}
    assert max(len(task.jobs) for task in workers.tasks) == 10  # trials stack


def test_tuning_finds_a_rate_that_learns_in_time(tune, tmp_path):
    plain, tuned = (tune(tmp_path / str(trials), tune=trials)[0].results.jobs for trials in (0, 12))
    assert json.loads(tuned.tuned[0])["lr"] > 5e-3
    assert tuned.nll[0] < plain.nll[0]


def test_the_chosen_settings_replay(tune, tmp_path):
    tuned = tune(tmp_path / "a")[0].results.jobs
    replayed = tune(tmp_path / "b", tune=0, set=QUICK | json.loads(tuned.tuned[0]))[0].results.jobs
    assert (replayed.key[0], replayed.nll[0]) == (tuned.key[0], tuned.nll[0])


def test_neither_an_interruption_nor_more_workers_change_the_search(tune, tmp_path, monkeypatch):
    whole, workers = tune(tmp_path / "a")
    submit = InProcess.submit

    def interrupted(self, *given):
        if len(self.tasks) == 3:
            raise KeyboardInterrupt
        return submit(self, *given)

    with monkeypatch.context() as patch:
        patch.setattr(InProcess, "submit", interrupted)
        with pytest.raises(KeyboardInterrupt):
            tune(tmp_path / "b")
    monkeypatch.setattr(InProcess, "capacity", 4)
    resumed, later = tune(tmp_path / "b")
    assert 0 < len(later.jobs("trial")) < len(workers.jobs("trial"))
    assert settings_tried(later).items() <= settings_tried(workers).items()
    assert resumed.results.jobs[["tuned", "nll"]].equals(whole.results.jobs[["tuned", "nll"]])


def test_a_larger_budget_reuses_whole_rounds_and_has_its_own_table(tune, tmp_path):
    tune(tmp_path, tune=5)
    summary, workers = tune(tmp_path, tune=10)
    assert set(settings_tried(workers)) == {f"trial {number}" for number in range(5, 10)}
    assert summary.results.jobs.trials.tolist() == [5, 10]
    shutil.rmtree(tmp_path / "store" / "tuning")
    assert tune(tmp_path, tune=10)[0].trained == 0


@pytest.mark.parametrize("protocol", ["fair", "paper"])
def test_every_methods_search_starts_from_its_own_settings_and_stays_valid(protocol):
    experiment = Experiment.of(protocol=protocol, seeds=1)
    for cell in plan_cells(experiment, [DATA], {method: {} for method in open_registry()[0].values()}):
        search = Search(cell.jobs[0], {}, 5)
        search.start(DATA)
        assert search.ask()[0].settings == cell.jobs[0].settings
