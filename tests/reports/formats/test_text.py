"""Any name stays text in Markdown, LaTeX and file names."""

import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_checks import compile_latex, needs_pdflatex, pdf_pages

from viewbench.reports.exhibits import Column, Table
from viewbench.reports.formats import latex, markdown
from viewbench.reports.formats.documents import fill
from viewbench.reports.words import one_line, slug

names = st.text("ab1 _%&#|$\\~^{}<>[]()*`!;:/.-\nÉß数", min_size=1, max_size=12)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@seeded
@given(names)
def test_markdown_renders_a_name_as_itself(name):
    page = MarkdownIt("gfm-like", {"linkify": False}).render(
        markdown.grid(Table("", "", "", [Column.of("x", [name])]))
    )
    [cell] = re.findall(r"<td>(.*)</td>", page)
    assert "<" not in cell
    assert html.unescape(cell) == one_line(name).strip()


@seeded
@given(st.lists(st.lists(names, min_size=1, max_size=2).map(tuple), min_size=2, unique=True))
def test_file_names_are_plain_and_distinct(many):
    slugs = {slug(*parts) for parts in many}
    assert len(slugs) == len(many)
    assert all(re.fullmatch(r"[a-z0-9_-]+", name) for name in slugs)


def test_names_that_differ_in_case_or_late_get_their_own_files():
    assert len({slug("Data"), slug("data"), slug("x" * 300 + "1"), slug("x" * 300 + "2")}) == 4


@needs_pdflatex
def test_pdflatex_takes_every_character_and_prints_symbols_as_typed(tmp_path):
    typed = r"[a]_%&#|$x^2$\~{}<b>* --set"
    letters = " ".join(map(chr, [*range(0x400), *range(0x2000, 0x2030), 0x4E2D, 0x1F600]))
    body = f"{latex.escape(typed)}\n\n{latex.escape(letters)}\n\n{latex.escape('x' * 300)}"
    (tmp_path / "all.tex").write_text(rf"{fill('preamble.tex')}\begin{{document}}{body}\end{{document}}")
    compile_latex(tmp_path, "all")
    text = "".join(pdf_pages(tmp_path / "all.pdf"))
    assert typed in text
    assert "[U+4E2D]" in text
