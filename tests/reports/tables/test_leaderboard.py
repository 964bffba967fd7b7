from dataclasses import replace

import numpy as np
import pytest
from report_checks import cells, only, texts
from synthetic_results import combine, decline, fail, make_results, with_card

from viewbench.reports.comparison import comparisons
from viewbench.reports.tables.efficiency import efficiency
from viewbench.reports.tables.leaderboard import leaderboard, metric_table
from viewbench.reports.tables.scores import ERROR_AUROC, NLL
from viewbench.reports.tables.significance import across_datasets, choices


def board(results):
    [table] = leaderboard(only(results))
    return table


def scored(**accuracy):
    return make_results(list(accuracy), accuracy=accuracy)


def emphases(table, header):
    return {name: cell.emphasis for name, cell in cells(table, header).items()}


def test_a_cell_is_the_mean_and_sample_deviation():
    table = board(scored(a=[0.8, 0.9, 1.0], b=[0.5]))
    assert texts(table, "one") == {"A": "90.00 ± 10.00", "B": "50.00"}
    assert "B on one (1 of 3)" in " ".join(table.notes)


def test_ties_share_emphasis_and_rank_whatever_the_order_of_summation():
    table = board(scored(a=[0.1, 0.2, 0.3], b=[0.3, 0.2, 0.1], c=[0.1] * 3, d=[0.0] * 3))
    assert emphases(table, "one") == {"A": "best", "B": "best", "C": "second", "D": ""}
    assert texts(table, "Avg. rank") == {"A": "1.50", "B": "1.50", "C": "3.00", "D": "4.00"}


def test_lower_is_better_for_losses():
    table = metric_table(only(scored(a=[0.7], b=[0.9], c=[0.8])), NLL)
    assert emphases(table, "one") == {"B": "best", "C": "second", "A": ""}


def test_an_undefined_score_is_not_a_failure():
    results = make_results()
    table = metric_table(only(replace(results, jobs=results.jobs.assign(error_auroc=np.nan))), ERROR_AUROC)
    assert set(texts(table, "one").values()) == {"n/a"}


def test_failed_and_declined_cells_are_shown_explained_and_left_unranked():
    results = decline(
        fail(scored(a=[0.9] * 5, b=[0.8] * 5, c=[0.7] * 5, d=[0.6] * 5), "a", "one"), "b", "two"
    )
    table = board(results)
    assert (texts(table, "one")["A"], texts(table, "two")["B"]) == ("failed 1/5", "–")
    assert texts(table, "Avg. rank") == {"C": "1.00", "D": "2.00", "A": "", "B": ""}
    for note in ("A on one (The loss diverged)", "B on two (It needs 90 GB)", "incomplete row: A and B"):
        assert note in " ".join(table.notes)


def test_a_dataset_that_one_method_tried_does_not_undo_the_ranking():
    table = board(combine(make_results(), make_results(["alpha"], ["extra"])))
    assert texts(table, "extra")["BETA"] == "not run"
    assert all(texts(table, "Avg. rank").values())
    assert "nothing to compare: extra" in " ".join(table.notes)


@pytest.mark.parametrize(("protocol", "mark"), [("fair", "†‡"), ("paper", "†")])
def test_reconstructions_are_marked_and_own_backbones_only_under_fair(protocol, mark):
    results = with_card(make_results(protocol=protocol), "beta", fidelity="reconstruction", own_backbone=True)
    assert cells(board(results), "Method")["BETA"].mark == mark


def test_methods_with_one_title_stay_apart():
    assert "ALPHA (beta)" in cells(board(with_card(make_results(), "beta", title="ALPHA")), "one")


def test_only_methods_that_cannot_be_told_from_the_best_are_marked():
    table = board(scored(a=[0.90, 0.92, 0.91], b=[0.92, 0.89, 0.91], c=[0.50, 0.51, 0.50]))
    assert {name: cell.mark for name, cell in cells(table, "one").items()} == {"A": "", "B": "≈", "C": ""}


def test_too_few_splits_or_datasets_are_said_to_be_so():
    results = make_results(seeds=2)
    assert any(note.startswith("Too few splits") for note in board(results).notes)
    assert not any(cell.mark for cell in cells(board(results), "one").values())
    assert next(across_datasets(only(results))).notes[0].startswith("Too few datasets")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Protocol fair; 5 holdout splits (20 % test rows); no tuning. Mean ± sample standard deviation"),
        ({"split": "kfold", "folds": 5, "seeds": 1}, "5-fold cross-validation with 1 seed"),
        ({"split": "time"}, "over seeds, which vary only the training"),
        (
            {"trials": 20, "label_noise": "uniform:0.2"},
            "20 tuning trials per method and split; training labels",
        ),
    ],
)
def test_the_caption_gives_the_conditions(options, words):
    assert words in board(make_results(**options)).caption


def test_setups_and_studies_never_mix_into_a_cell():
    fair = make_results(["a"], accuracy={"a": [0.9] * 3}, variants=["full", "less"])
    paper = make_results(["a"], accuracy={"a": [0.5] * 3}, protocol="paper")
    tables = [next(leaderboard(each)) for each in comparisons(combine(fair, paper))]
    assert [texts(table, "one")["A"] for table in tables] == ["90.00 ± 0.00", "50.00 ± 0.00"]
    assert "3 holdout splits" in tables[0].caption


def test_efficiency_averages_over_the_same_datasets_for_everyone():
    results = decline(make_results(), "beta", "two")
    jobs = results.jobs.assign(
        params=np.where(results.jobs.dataset == "one", 1000, 9000), training_params=48e6
    )
    [table] = efficiency(only(replace(results, jobs=jobs)))
    assert set(texts(table, "Parameters").values()) == {"1,000"}
    assert texts(table, "Training-only")["BETA"] == "48,000,000"
    assert table.notes[-1].endswith("no result there: two.")


def test_the_cheapest_choice_is_never_plainly_worse():
    """The last method is the quickest, and only Holm's correction keeps it level with the best."""
    top = [0.90, 0.92, 0.91]
    comparison = only(scored(a=top, b=[0.92, 0.89, 0.91], c=[0.86, 0.89, 0.86]))
    assert "c" in comparison.contests["one"].tied
    assert texts(next(choices(comparison)), "Cheapest ≈ best") == {"one": "B", "two": "B"}


def test_a_plugin_is_the_reference_across_datasets():
    [table] = across_datasets(only(with_card(scored(a=[0.9], b=[0.8], c=[0.7]), "b", plugin=True)))
    assert texts(table, "Mean gap") == {"A": "+10.00", "C": "−10.00"}
    assert texts(table, "Wins / ties / losses") == {"A": "2 / 0 / 0", "C": "0 / 0 / 2"}
