import numpy as np
import pandas as pd
import pytest
from report_checks import only
from synthetic_results import FAULTS, fail, make_results, with_card

from viewbench.reports.figures import selection
from viewbench.reports.figures.calibration import accuracy_at_coverage, reliability
from viewbench.reports.figures.cost import pareto_front, pareto_fronts
from viewbench.reports.figures.robustness import degradation
from viewbench.reports.figures.studies import sensitivity_curves


def test_the_pareto_front_drops_whatever_something_cheaper_matches():
    points = pd.DataFrame({"cost": [1, 1, 2, 3, 4], "accuracy": [70, 80, 80, 90, 85]}, index=list("abcde"))
    assert list(pareto_front(points).index) == ["b", "d"]


def test_coverage_refuses_the_most_uncertain_first():
    curve = accuracy_at_coverage(np.arange(100.0), np.arange(100) < 50)
    assert (curve[0], curve[8], curve[-1]) == (1, 1, 0.5)


def test_the_order_of_tied_rows_shapes_no_curve():
    correct = np.arange(100) < 70
    assert accuracy_at_coverage(np.zeros(100), correct) == pytest.approx(0.7)
    assert reliability(np.full(100, 0.9), correct)[1] == pytest.approx(0.7)


def test_a_weak_plugin_and_a_studied_method_are_featured_among_many():
    methods = [f"m{number:02}" for number in range(20)]
    accuracy = {name: [0.5 + number / 100] for number, name in enumerate(methods)}
    comparison = only(with_card(make_results(methods, accuracy=accuracy, variants=["x"]), "m01", plugin=True))
    featured = selection.featured(comparison)
    assert featured == ["m01", "m19", "m18", "m00", "m17", "m16", "m15"]
    assert [method for method, _ in selection.models(comparison, featured, 8)] == [*featured, "m01"]


def test_degradation_starts_from_clean_rows():
    comparison = only(make_results(["a"], accuracy={"a": [0.9]}, faults=FAULTS))
    [drawing] = degradation(comparison, ["a"])
    assert drawing.canvas.axes[0].lines[0].get_ydata() == pytest.approx([90, 85, 80, 75, 70])


def test_a_sweep_has_no_point_where_a_job_failed():
    comparison = only(fail(make_results(["a"], ["d"], sweeps=["k"]), "a", "d"))
    [drawing] = sensitivity_curves(comparison)
    assert np.isnan(drawing.canvas.axes[0].lines[0].get_ydata().astype(float)).all()


def test_panels_that_would_not_fit_a_page_continue_in_another_figure():
    comparison = only(make_results(["a"], [f"d{number}" for number in range(13)], seeds=1))
    assert [len(drawing.canvas.axes) for drawing in pareto_fronts(comparison, ["a"])] == [12, 1, 12, 1]
