"""Write the report."""

from pathlib import Path

from viewbench.reports import protocol
from viewbench.reports.comparison import comparisons
from viewbench.reports.exhibits import Chapter, Section
from viewbench.reports.formats.documents import fill
from viewbench.reports.results import Results
from viewbench.reports.tables.efficiency import efficiency
from viewbench.reports.tables.leaderboard import leaderboard


def write_report(results: Results, folder: Path, *, figures: bool) -> None:
    chapters = [
        Chapter(
            c.setup.name(),
            c.setup.title,
            c.datasets,
            "Leaderboard.",
            [],
            protocol.paragraph(c),
            [Section("Leaderboard", [leaderboard(c), *efficiency(c)])],
        )
        for c in comparisons(results)
    ]
    files = {
        "leaderboard.md": fill("report.md", title="Leaderboard", chapters=chapters, sections=1),
        "leaderboard.tex": fill("leaderboard.tex", chapters=chapters),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
