"""LaTeX for pdflatex: booktabs tables that fit their page, and text that cannot break the compilation."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from viewbench.reports.exhibits import Cell, Column, Table
from viewbench.reports.words import one_line, shorten

T = TypeVar("T")

PAGE_WIDTH, PAGE_LINES = 135, 72  # in characters and lines of a table that has shrunk to about 7 points
LINE_LENGTH = 90  # characters in a column that wraps
LONGEST_NAME = 40

GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
MATHS = {chr(ord("α") + i): name for i, name in enumerate(GREEK.split()) if name != "o"} | {
    **{"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Π": "Pi", "Σ": "Sigma", "Φ": "Phi"},
    **{"Ψ": "Psi", "Ω": "Omega", "±": "pm", "×": "times", "≈": "approx", "†": "dagger", "‡": "ddagger"},
    **{"≤": "leq", "≥": "geq", "→": "to", "·": "cdot"},
}
BREAK = "\N{ZERO WIDTH SPACE}"
SYMBOLS = {
    BREAK: r"\allowbreak{}",
    **{symbol: rf"\ensuremath{{\{name}}}" for symbol, name in MATHS.items()},
    **{symbol: rf"\{symbol}" for symbol in "_%&#${}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # or the \\ before them would take them as options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "−": r"\ensuremath{-}"},
}
TYPESET = re.compile(r"[ -~À-ÖØ-öø-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”…°µ²³§©]")  # what the T1 fonts hold
EMPHASES = {"best": r"\textbf{%s}", "second": r"\underline{%s}", "": "%s"}


def escape(text: str) -> str:
    # Long words, such as paths in an error, may break rather than run off the page.
    text = re.sub(r"\S{40,}", lambda word: BREAK.join(word[0]), unicodedata.normalize("NFC", one_line(text)))
    escaped = "".join(SYMBOLS.get(c) or _letter(c) for c in text)
    escaped = escaped.replace(r" \%", r"\,\%")
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # no ligatures, so that --set keeps both hyphens


def escape_letters(source: str) -> str:
    """Make the letters of `source`, which is LaTeX already, printable."""
    return "".join(c if c.isascii() else escape(c) for c in source)


def pages(table: Table) -> Iterator[str]:
    """The table's body, page by page. One that is too wide is cut into blocks, and these are stacked."""
    labels, *columns = table.columns
    room = PAGE_WIDTH - _width(labels)
    groups = _divide(columns, sum(map(_width, columns)) / room)
    lines = sum(max(1 + len(cell.text) // LINE_LENGTH for cell in row) for row in table.rows)
    blocks = [
        _tabular([replace(column, cells=[column.cells[row] for row in rows]) for column in (labels, *group)])
        for group in groups
        for rows in _divide(range(len(labels.cells)), lines / (PAGE_LINES * 2 / 3))
    ]
    per_page = max(1, PAGE_LINES // (lines + 3))
    for start in range(0, len(blocks), per_page):
        yield "\\\\\\noalign{\\medskip}\n".join(blocks[start : start + per_page])


def height(table: Table) -> str:
    """The share of a page that a table's caption and notes leave to its body."""
    lines = len(table.caption + "".join(table.notes)) / PAGE_WIDTH
    return f"{max(0.4, 0.86 - 0.016 * lines):.2f}"


def _width(column: Column) -> int:
    if column.kind == "code":
        return LINE_LENGTH
    return 2 + min(LONGEST_NAME, max(map(len, [column.header, *(cell.full_text for cell in column.cells)])))


def _tabular(columns: Sequence[Column]) -> str:
    kinds = {"number": "r", "label": "l", "code": r"p{0.68\linewidth}"}
    header, *body = (" & ".join(row) + r" \\" for row in zip(*map(_lines, columns), strict=True))
    layout = "".join(kinds[column.kind] for column in columns)
    begin, end = rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\end{tabular}"
    return "\n".join([begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", end])


def _lines(column: Column) -> list[str]:
    header = escape(shorten(column.header, LONGEST_NAME))
    if column.kind == "number":  # marks hang in room of their own, so that digits stay aligned
        room = r"\hphantom{$^\approx$}" * any(cell.mark for cell in column.cells)
        return [header + room, *(_number(cell) + (_mark(cell) or room) for cell in column.cells)]
    if column.kind == "label":
        return [header, *(escape(shorten(cell.text, LONGEST_NAME)) + _mark(cell) for cell in column.cells)]
    wrapped = r"\parbox[t]{\hsize}{\raggedright\ttfamily\footnotesize %s\strut}"
    return [header, *(wrapped % escape(cell.text) for cell in column.cells)]


def _number(cell: Cell) -> str:
    spread = rf"{{\scriptsize\,$\pm$\,{cell.spread}}}" if cell.spread else ""
    return EMPHASES[cell.emphasis] % escape(cell.text) + spread


def _mark(cell: Cell) -> str:
    return f"$^{{{escape(cell.mark)}}}$" if cell.mark else ""


def _letter(letter: str) -> str:
    """pdflatex has no font for most scripts, so their letters print as code points."""
    return letter if TYPESET.match(letter) else rf"{{\scriptsize[U+{ord(letter):04X}]}}\allowbreak{{}}"


def _divide(items: Sequence[T], parts: float) -> list[Sequence[T]]:
    """Into at least `parts` runs of about one length."""
    size = max(1, math.ceil(len(items) / max(1, math.ceil(parts))))
    return [items[start : start + size] for start in range(0, len(items), size)]
