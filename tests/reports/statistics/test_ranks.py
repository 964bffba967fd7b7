import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from viewbench.reports.statistics.ranks import cliques, datasets_needed, friedman, signed_rank_test, wilcoxon


def test_friedman_and_nemenyi_match_a_case_worked_on_paper():
    # Rank sums 5, 8 and 11 give χ² = 12 / (4·3·4) · 210 − 48 = 4.5,
    # and with two degrees of freedom p = exp(−χ²/2).
    result = friedman(pd.DataFrame([[9, 9, 9, 8], [8, 8, 7, 9], [7, 7, 8, 7]]))
    assert (result.statistic, result.p) == pytest.approx((4.5, math.exp(-2.25)))
    assert result.critical_difference == pytest.approx(2.343 * math.sqrt(12 / 24), abs=1e-3)


def test_critical_difference_matches_demsar():
    """His example of four methods on fourteen datasets."""
    accuracy = pd.DataFrame(np.random.default_rng(0).random((4, 14)))
    assert friedman(accuracy).critical_difference == pytest.approx(1.25, abs=0.005)


def test_friedman_at_its_edges():
    assert friedman(pd.DataFrame(np.ones((3, 4)))).p == 1
    assert friedman(pd.DataFrame(np.eye(2))) is None
    assert friedman(pd.DataFrame([[1], [2], [3]])) is None


@pytest.mark.parametrize(
    "differences",
    [[1, 2, 3, 4, -5, 6], [1, 1, -1, 2, 2, 0, 3], [-3, 3], np.random.default_rng(0).normal(0.4, 1, 30)],
)
def test_signed_rank_test_matches_scipy(differences):
    differences = np.array(differences, dtype=float)
    assert signed_rank_test(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_wilcoxon_corrects_for_the_methods_against_the_reference():
    base = np.linspace(0.5, 0.9, 7)
    accuracy = pd.DataFrame([base, base - np.arange(1, 8) / 100, base], index=["reference", "worse", "same"])
    assert wilcoxon(accuracy, "reference") == pytest.approx({"worse": 2 * 2 / 2**7, "same": 1})


@pytest.mark.parametrize("methods", [2, 3, 10, 33])
def test_datasets_needed_is_where_a_clean_sweep_first_counts(methods):
    def smallest_p(datasets):
        return min(wilcoxon(pd.DataFrame(np.outer(range(methods), range(1, datasets + 1))), 0).values())

    needed = datasets_needed(methods)
    assert smallest_p(needed) < 0.05 <= smallest_p(needed - 1)


def test_cliques_are_the_longest_runs():
    assert cliques(pd.Series([1, 1.5, 2, 2.8, 5]), 1) == [(1, 2), (2, 2.8)]


def test_methods_with_one_rank_form_a_clique():
    assert cliques(pd.Series([1.5, 1.5, 3]), 1) == [(1.5, 1.5)]
