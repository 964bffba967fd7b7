import pytest
from report_checks import only
from synthetic_results import fail, make_results

from viewbench.reports import published
from viewbench.reports.tables.reproduction import reproduction


def reproduced(results):
    """Title -> rows of text."""
    return {
        t.title: [[cell.full_text for cell in row] for row in t.rows] for t in reproduction(only(results))
    }


def paper(methods, datasets, **options):
    return make_results(
        methods, datasets, accuracy={m: [0.9] * 3 for m in methods}, protocol="paper", **options
    )


def test_published_stands_beside_measured_with_the_gap_and_the_notes():
    results = paper(["tmc", "mine"], ["pie", "own"])
    assert reproduced(results) == {
        "CARG's Table 2, reproduced": [
            ["TMC", "pie", "Accuracy (%)", "91.85 ± 0.23", "90.00 ± 0.00", "−1.85"]
        ]
    }
    assert f"TMC: {published.notes()['methods']['tmc']}" in next(reproduction(only(results))).notes


def test_ablations_views_and_costs_find_their_published_rows():
    tables = reproduced(paper(["carg"], ["scene15", "leaves"], variants=["full", "no_uniq"]))
    assert tables["CARG's Table 3, reproduced"][1][2:5] == ["no_uniq", "Accuracy (%)", "75.26 ± 1.73"]
    assert tables["CARG's Table 4, reproduced"][1][2:] == [
        "view_1",
        "Accuracy (%)",
        "46.88 ± 2.46",
        "20.00 ± 0.00",
        "−26.88",
    ]
    size, time = tables["CARG's Table 5, reproduced"]
    assert (size[3], size[5], time[3], time[5]) == ("20,000", "−19,000", "35.44", "")


def test_a_failed_cell_has_no_gap():
    [[row]] = reproduced(fail(paper(["tmc"], ["pie"]), "tmc", "pie")).values()
    assert row[-2:] == ["failed 1/3", ""]


@pytest.mark.parametrize("options", [{}, {"protocol": "paper", "label_noise": "uniform:0.2"}])
def test_other_setups_reproduce_nothing(options):
    assert not reproduced(make_results(["tmc"], ["pie"], **options))


def test_the_stand_in_and_the_suspect_scores_have_no_target():
    [rows] = reproduced(paper(["dissonance", "tmc", "ecml"], ["awa"])).values()
    assert {row[0] for row in rows} == {"TMC", "ECML"}
    assert [row[0] for row in rows if "F1" in row[2]] == ["ECML"]


def test_every_note_is_about_something_published():
    numbers, notes = published.numbers(), published.notes()
    assert notes["papers"].keys() == set(numbers.paper)
    assert notes["methods"].keys() <= set(numbers.method)
    assert notes["datasets"].keys() <= set(numbers.dataset)
    assert notes["tables"].keys() <= set(numbers.paper + " " + numbers.table.astype(str))
