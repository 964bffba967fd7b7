import json
from dataclasses import replace

import pytest
from report_checks import only
from synthetic_results import FAULTS, RECIPE, fail, make_results, with_card

from viewbench.reports.answer import answer
from viewbench.reports.protocol import paragraph
from viewbench.reports.tables.robustness import robustness

TOP, CLOSE, FAR = [0.90, 0.92, 0.91], [0.92, 0.89, 0.89], [0.50, 0.51, 0.50]


@pytest.mark.parametrize(
    ("rival", "datasets", "words"),
    [
        (FAR, 1, "A leads on 0, with 91.00 % accuracy. It is 40.67 points ahead of B, which is significant"),
        (CLOSE, 1, "1.00 points ahead of B, which is not significant"),
        (CLOSE, 1, "The cheapest method that cannot be told from it is B"),
        (FAR[:2], 1, "too few splits to tell"),
        (TOP, 1, "A and B share the lead"),
        (TOP, 2, "A and B share the lead on 2 datasets"),
        (FAR, 5, "too few datasets to tell"),
        (FAR, 6, "that difference is significant (p = 0.031)."),
        (FAR, 6, "A is first on 6 of them, and significantly ahead of all others on 6"),
    ],
)
def test_the_answer_claims_only_what_the_tests_allow(rival, datasets, words):
    results = make_results(["a", "b"], list(map(str, range(datasets))), accuracy={"a": TOP, "b": rival})
    assert words in " ".join(answer(only(results)))


def test_the_answer_owns_up_to_failures_and_to_methods_left_unranked():
    text = " ".join(answer(only(fail(make_results(), "alpha", "one", seeds=(0, 1)))))
    assert "2 jobs failed" in text
    assert "Not ranked, for lack of a result on every dataset: ALPHA." in text


def test_the_protocol_paragraph_reads_the_recipe_that_was_run():
    results = with_card(make_results(list("abcd"), trials=5), "d", own_backbone=True)
    settings = [json.dumps(RECIPE | {"epochs": 9 if method == "c" else 7}) for method in results.jobs.method]
    text = paragraph(only(replace(results, jobs=results.jobs.assign(settings=settings))))
    for words in ("batch size 128 and epochs 7", "C (epochs 9)", "own backbone: D", "5 tuning trials"):
        assert words in text
    assert "learning rate" not in text  # tuning chose it


def test_a_lead_that_the_common_splits_reverse_is_not_called_significant():
    accuracy = {"a": [0.95, 0.94, 0.96], "b": [0.97, 0.965, 0.98, 0.9, 0.9, 0.91, 0.9, 0.9]}
    text = " ".join(answer(only(make_results("ab", ["0"], accuracy=accuracy))))
    assert "2.19 points ahead of B. On the splits that both ran its lead is −2.17" in text
    text = " ".join(answer(only(make_results("ab", ["0", "1"], accuracy=accuracy))))
    assert "significantly ahead of all others on none" in text


def test_a_failed_stress_test_is_left_out_of_no_mean_in_silence():
    results = make_results("abc", ["0"], faults=FAULTS)
    rows = results.robustness
    blanked = rows.assign(accuracy=rows.accuracy.mask(rows.method.eq("a") & rows.seed.eq(0)))
    comparison = only(replace(results, robustness=blanked))
    text = " ".join(answer(comparison))
    assert "The stress tests of 1 job failed." in text
    assert "On corrupted rows B has the highest" in text
    assert {cell.text for cell in next(robustness(comparison)).rows[0][1:]} == {"failed 1/5"}
