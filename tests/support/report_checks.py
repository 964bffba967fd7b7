"""Ways to read a report's tables and to compile its LaTeX."""

import re
import shutil
import subprocess

import pytest

from viewbench.reports.comparison import comparisons

AWKWARD = [
    "<script>window.hacked=1</script>",
    "[a]_%&#|$x^2$\\~{}*`",
    "../../up\nnext [/bold] \x1b[31m",
    "数据 Ωμέγα Привет é",
]

needs_pdflatex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])), reason="needs TeX Live and Poppler"
)


def only(results):
    [comparison] = comparisons(results)
    return comparison


def cells(table, header):
    """One column, by the text that names each row."""
    [column] = [column for column in table.columns if column.header == header]
    return {label.text: cell for label, cell in zip(table.columns[0].cells, column.cells, strict=True)}


def texts(table, header):
    return {label: cell.full_text for label, cell in cells(table, header).items()}


def compile_latex(folder, name, bibtex=False):
    """The log of the last pass. Any error, and any box that overflows its page, fails the test."""
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    for command in (
        [[*latex, "-draftmode"], ["bibtex", name], [*latex, "-draftmode"], latex] if bibtex else [latex]
    ):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert not re.search(r"Overfull|too large", done.stdout), done.stdout[-2000:]
    return done.stdout


def pdf_pages(path):
    done = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, text=True, check=True)
    return done.stdout.split("\f")[:-1]
