import math

import numpy as np
import pytest
from scipy import stats

from viewbench.reports.statistics.paired import bootstrap_test, corrected_t_test, holm


def test_corrected_t_test_matches_a_case_worked_on_paper():
    # Mean 0.02 and variance 1e-4. With two degrees of freedom,
    # p = 1 - t / √(t² + 2), and t(0.975) = 4.302653.
    error = math.sqrt(1e-4 * (1 / 3 + 20 / 80))
    t = 0.02 / error
    result = corrected_t_test([0.01, 0.02, 0.03], train_rows=80, test_rows=20)
    assert result.p == pytest.approx(1 - t / math.sqrt(t**2 + 2))
    assert (result.low, result.high) == pytest.approx((0.02 - 4.302653 * error, 0.02 + 4.302653 * error))


def test_without_overlap_it_is_the_plain_paired_test():
    differences = [0.013, -0.004, 0.021, 0.008, 0.017]
    plain = stats.ttest_1samp(differences, 0).pvalue
    assert corrected_t_test(differences, train_rows=1e12, test_rows=1).p == pytest.approx(plain)


@pytest.mark.parametrize(("difference", "significant"), [(0, False), (1 / 42, False), (0.5, True), (1, True)])
def test_a_difference_that_repeats_exactly_is_judged_by_its_size(difference, significant):
    assert (corrected_t_test([difference] * 5, train_rows=168, test_rows=42).p < 0.05) == significant


def test_bootstrap_agrees_with_the_binomial_that_it_resamples():
    result = bootstrap_test([1] * 30 + [-1] * 70)
    assert result.mean == pytest.approx(-0.4)
    interval = 2 * stats.binom.ppf([0.025, 0.975], 100, 0.3) / 100 - 1
    assert (result.low, result.high) == pytest.approx(interval, abs=0.021)
    close = bootstrap_test([1] * 43 + [-1] * 57)
    assert close.p == pytest.approx(2 * stats.binom.sf(49, 100, 0.43), abs=0.015)


def test_bootstrap_of_identical_predictions_finds_nothing():
    assert bootstrap_test(np.zeros(50)).p == 1


def test_holm_steps_down_and_never_decreases():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []
