import pytest
from report_checks import only
from synthetic_results import fail, make_results

from viewbench.reports.statistics.paired import corrected_t_test

TOP = [0.90, 0.80, 0.95, 0.85, 0.91]


def contest(accuracy, **options):
    return only(make_results(list(accuracy), ["d"], accuracy=accuracy, **options)).contests["d"]


def test_pairing_sees_a_steady_gap_beneath_a_large_spread():
    result = contest(
        {"top": TOP, "steady": [0.87, 0.775, 0.92, 0.815, 0.88], "erratic": [0.91, 0.85, 0.95, 0.80, 0.85]}
    )
    assert (result.best, result.tied) == ("top", ["erratic"])


def test_cells_of_different_sizes_pair_on_their_common_splits():
    result = contest({"top": TOP, "three": [0.89, 0.78, 0.92], "two": [0.5, 0.5]})
    assert result.gaps["three"].p == pytest.approx(corrected_t_test([-0.01, -0.02, -0.03], 800, 200).p)
    assert result.untested == ["two"]


def test_p_values_are_corrected_for_the_number_of_methods():
    rival = [0.88, 0.79, 0.92, 0.84, 0.88]
    alone = contest({"top": TOP, "a": rival}).gaps["a"]
    assert contest({"top": TOP, "a": rival, "b": rival}).gaps["a"].p == pytest.approx(2 * alone.p)


@pytest.mark.parametrize("split", ["time", "given"])
def test_on_a_single_split_more_seeds_are_not_more_evidence(split):
    accuracy = {"top": [0.9] * 20, "one_row_behind": [0.895] * 20, "far": [0.8]}
    result = contest(accuracy, split=split)
    assert result.tied == ["one_row_behind"]
    assert result.gaps["far"].mean == pytest.approx(-0.1)


def test_a_cell_with_a_failed_job_cannot_win():
    results = fail(make_results(["top", "low"], ["d"], accuracy={"top": TOP, "low": [0.5] * 5}), "top", "d")
    assert list(only(results).contests["d"].accuracy) == ["low"]
