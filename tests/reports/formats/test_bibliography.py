from viewbench.reports.formats.bibliography import bibliography
from viewbench.reports.results import MethodCard


def test_methods_of_one_paper_share_its_entry_and_others_cite_nothing():
    entries = {"a": "@misc{a, title={β}}", "b": "@misc{b, title={β}}", "c": "", "d": "no entry"}
    citations, text = bibliography(
        {name: MethodCard(name, "", "", False, bib) for name, bib in entries.items()}
    )
    assert citations == [("a", "a"), ("b", "a"), ("c", ""), ("d", "")]
    assert text == "@misc{a, title={\\ensuremath{\\beta}}}\n"
