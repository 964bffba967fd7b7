"""Whole reports, read back by pdflatex and by a browser."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright
from report_checks import AWKWARD, compile_latex, needs_pdflatex, pdf_pages
from synthetic_results import FAULTS, combine, decline, fail, make_results, with_card

from viewbench.reports.render import write_report

SCRIPT, SYMBOLS, PATH, SCRIPTS = AWKWARD


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Every table and figure, with awkward names wherever a user can put one."""
    results = make_results(
        [SYMBOLS, SCRIPT, PATH, SCRIPTS],
        [SCRIPT, PATH],
        seeds=3,
        classes=AWKWARD,
        views=[SYMBOLS, SCRIPTS],
        faults={SYMBOLS: [1, 2]},
        variants=AWKWARD,
        sweeps=[SYMBOLS],
        trials=2,
    )
    results = with_card(fail(results, SCRIPTS, PATH, error=" ".join(AWKWARD)), PATH, bibtex="")
    root = tmp_path_factory.mktemp("awkward")
    (root / "report").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("viewbench.reports.figures.gallery.MODELS", 0)
        patch.setattr("viewbench.reports.figures.gallery.FEWEST_MODELS", 1)
        write_report(results, root / "report", figures=True)
    return root / "report"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_every_kind_of_figure_is_written_twice_and_inside_the_folder(awkward):
    assert [path.name for path in awkward.parent.iterdir()] == ["report"]
    pngs = list(awkward.glob("figures/*.png"))
    assert all(path.with_suffix(".pdf").exists() for path in pngs)
    assert {path.stem.split("-")[3] for path in pngs} == {
        *("critical_difference", "pareto", "reliability", "coverage", "degradation", "densities"),
        *("ablation", "sensitivity", "weights", "matrices", "tsne", "training"),
    }


@needs_pdflatex
def test_the_paper_compiles_with_its_references(awkward):
    assert "undefined" not in compile_latex(awkward, "paper", bibtex=True)
    text = "".join(pdf_pages(awkward / "paper.pdf"))
    assert SYMBOLS in text
    assert "Made-up entry 1" in text


@needs_pdflatex
def test_thirty_methods_on_twelve_datasets_fit_one_page_alone_or_in_a_paper(tmp_path):
    results = make_results([f"method_{n}" for n in range(30)], [f"dataset_{n}" for n in range(12)], seeds=3)
    write_report(results, tmp_path, figures=False)
    compile_latex(tmp_path, "leaderboard")
    assert len(re.findall(r"\d\d\.\d\d\s*±", pdf_pages(tmp_path / "leaderboard.pdf")[0])) == 30 * 12
    (tmp_path / "own.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{leaderboard}\input{tables/fair-holdout-nll}The end.\end{document}"
    )
    compile_latex(tmp_path, "own")
    assert "The end." in "".join(pdf_pages(tmp_path / "own.pdf"))


def test_the_page_keeps_names_as_text_and_asks_for_nothing(awkward, browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto((awkward / "index.html").as_uri())
    assert (requests, errors) == ([page.url], [])
    assert page.evaluate("[window.hacked, document.scripts.length]") == [None, 1]
    assert SCRIPT in page.locator("thead").first.inner_text()
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list(awkward.glob("figures/*.png")))
    assert all(widths)


def test_the_page_opens_on_the_answer_and_sorts_by_mouse_and_keyboard(tmp_path, browser):
    accuracy = {"a": [1.0] * 3, "b": [0.09] * 3, "c": [0.5] * 3, "d": [0.7] * 3}
    write_report(
        fail(make_results(list(accuracy), ["x"], accuracy=accuracy), "d", "x"), tmp_path, figures=False
    )
    page = browser.new_page(viewport={"width": 400, "height": 700})
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator("h1").inner_text() == "A leads on x, with 100.00 % accuracy."
    assert page.get_by_text("viewbench report DIR").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    table = page.locator("table").first
    table.get_by_role("button", name="x").click()
    assert table.locator("tbody th").all_inner_texts() == list("ACBD")
    page.keyboard.press("Enter")
    assert table.locator("tbody th").all_inner_texts() == list("BCAD")
    assert table.locator("[aria-sort=ascending]").inner_text() == "x"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert table.locator("tbody th").all_inner_texts() == list("ABCD")


def test_several_setups_are_listed_with_their_datasets(tmp_path):
    results = combine(make_results(), make_results(datasets=["pumps"], split="group"))
    write_report(results, tmp_path, figures=False)
    text = (tmp_path / "leaderboard.md").read_text()
    assert "1. Protocol fair, holdout split: one, two\n2. Protocol fair, group split: pumps\n" in text
    assert text.count("### Efficiency") == 2


def sparse_folders():
    one = make_results(["a"], ["d"], seeds=1, faults=FAULTS, variants=["full"], protocol="paper")
    return {
        "There are no results yet": replace(one, jobs=one.jobs[:0]),
        "Only A has results": one,
        "2 jobs failed": fail(one, "a", "d"),
        "It needs 90 GB": decline(one, "a", "d"),
        "No method has a result": replace(one, jobs=one.jobs[one.jobs.study != ""]),
        "No two methods finished": combine(make_results(["a"], ["d"]), make_results(["b"], ["e"])),
    }


@pytest.mark.parametrize(("words", "results"), sparse_folders().items(), ids=list(sparse_folders()))
def test_a_folder_with_little_in_it_still_renders(tmp_path, words, results):
    plain = replace(
        results, arrays=lambda key: {k: v for k, v in results.arrays(key).items() if k != "embeddings"}
    )
    write_report(plain, tmp_path, figures=True)
    assert words in (tmp_path / "index.html").read_text()
