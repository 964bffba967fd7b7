"""Robustness, views, studies and tuning."""

import shlex
from dataclasses import replace

import numpy as np
from report_checks import only, texts
from synthetic_results import FAULTS, fail, make_results

from viewbench.reports.tables.robustness import robustness
from viewbench.reports.tables.settings import flags, training_recipes, tuned_settings
from viewbench.reports.tables.studies import studies
from viewbench.reports.tables.views import view_accuracies, views_alone, views_removed

ACCURACY = {"a": [0.9] * 3, "b": [0.8] * 3}


def stressed():
    return make_results(["a", "b"], ["d"], accuracy=ACCURACY, faults={"noise": [1, 2, 5], "my fault": [1]})


def test_each_fault_weighs_the_same_however_many_severities_it_has():
    table = next(robustness(only(stressed())))
    row = {column.header: texts(table, column.header)["A"] for column in table.columns[1:]}
    assert row == {"Clean": "90.00", "noise": "80.00", "my fault": "85.00", "Mean": "82.50", "Loss": "7.50"}


def test_a_failed_job_shows_in_robustness_although_it_has_no_rows_there():
    assert texts(next(robustness(only(fail(stressed(), "a", "d")))), "noise")["A"] == "failed 1/3"


def test_a_method_that_missed_a_fault_has_no_mean():
    results = stressed()
    rows = results.robustness.query("not (method == 'b' and fault == 'noise')")
    assert texts(next(robustness(only(replace(results, robustness=rows)))), "Mean")["B"] == "n/a"


def test_each_view_removed_and_alone():
    [removed], [alone] = views_removed(only(stressed())), views_alone(only(stressed()))
    assert texts(removed, "Without right")["A"] == "88.00 ± 0.00"
    assert (texts(alone, "right")["A"], texts(alone, "Fused")["A"]) == ("20.00 ± 0.00", "90.00 ± 0.00")


def test_a_view_is_scored_on_the_rows_that_have_it():
    arrays = {"labels": np.array([0, 1, 1]), "view_predictions": np.array([[0, -1, 0], [-1, -1, -1]])}
    comparison = only(replace(make_results(faults=FAULTS), arrays=lambda key: arrays))
    np.testing.assert_equal(view_accuracies(comparison, comparison.jobs).iloc[0].to_numpy(), [0.5, np.nan])


def test_studies_keep_their_declared_order_and_show_failures():
    results = fail(make_results(variants=["zeta", "full"], sweeps=["k"]), "alpha", "two")
    accuracy, _, sweep = studies(only(results))
    assert list(texts(accuracy, "two").items()) == [("zeta", "failed 1/5"), ("full", "failed 1/5")]
    assert list(texts(sweep, "one")) == ["k = 0", "k = 0.5", "k = 1", "k = 2", "k = 4"]


def test_flags_survive_a_shell_with_every_digit():
    line = flags("my rule", '{"lr": 0.0012345678901234567, "kind": "a b; c"}')
    assert shlex.split(line) == ["--set", "my rule.lr=0.0012345678901234567", "--set", "my rule.kind=a b; c"]


def test_tuned_settings_are_listed_for_every_split():
    first, every = tuned_settings(only(make_results(["a", "b"], ["d"], trials=5)))
    assert (len(first.rows), len(every.rows)) == (2, 10)
    assert every.rows[1][-1].text == "--set a.lr=0.002 --set a.detach=True"


def test_an_ablation_always_has_the_unchanged_method_to_compare_with():
    results = make_results(["a"], ["d"], variants=["less"])
    jobs = results.jobs.assign(settings=results.jobs.variant.map({"": '{"k": 1}', "less": '{"k": 0}'}))
    assert list(texts(next(studies(only(replace(results, jobs=jobs)))), "d")) == ["(unchanged)", "less"]


def test_the_recipe_table_shows_what_ran_and_leaves_out_what_tuning_chose():
    [table] = training_recipes(only(make_results(protocol="paper", trials=5)))
    assert texts(table, "Epochs")["ALPHA"] == "100"
    assert "Learning rate" not in [column.header for column in table.columns]
