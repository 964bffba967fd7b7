"""Write every file of a report."""

from pathlib import Path

from viewbench.reports.comparison import comparisons
from viewbench.reports.exhibits import Table
from viewbench.reports.formats.bibliography import bibliography
from viewbench.reports.formats.documents import embedded_png, fill
from viewbench.reports.outline import chapter
from viewbench.reports.results import Results
from viewbench.reports.tables.datasets import datasets


def write_report(results: Results, folder: Path, *, figures: bool) -> None:
    """Fill `folder` with the tables, the page and the paper; with `figures`, which take longer, those too."""
    found = comparisons(results)
    if figures:
        from viewbench.reports.figures.gallery import draw_figures

        drawn = draw_figures(found, folder / "figures")
    else:
        drawn = [{} for _ in found]
    chapters = list(map(chapter, found, drawn))
    citations, entries = bibliography(results.methods)
    report = {"chapters": chapters, "datasets": datasets(results), "figures": figures}
    files = {
        "leaderboard.md": fill("leaderboard.md", **report),
        "leaderboard.tex": fill("leaderboard.tex", **report),
        "report.md": fill("report.md", **report),
        "index.html": fill("index.html", **report, png=lambda name: embedded_png(folder / "figures", name)),
        "paper.tex": fill("paper.tex", **report, citations=citations),
        "references.bib": entries,
    }
    exhibits = [exhibit for each in chapters for section in each.sections for exhibit in section.exhibits]
    for exhibit in (report["datasets"], *exhibits):
        if isinstance(exhibit, Table) and exhibit.place != "screen":
            files[f"tables/{exhibit.name}.tex"] = fill("exhibit.tex", exhibit=exhibit)
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
