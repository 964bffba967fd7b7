"""The order of a report: which tables and figures stand in which section."""

from collections.abc import Iterable, Mapping, Sequence

from viewbench.reports import protocol
from viewbench.reports.answer import answer
from viewbench.reports.comparison import Comparison
from viewbench.reports.exhibits import Chapter, Figure, Section, Table
from viewbench.reports.tables import significance
from viewbench.reports.tables.efficiency import efficiency, efficiency_by_dataset
from viewbench.reports.tables.leaderboard import leaderboard, metric_table
from viewbench.reports.tables.reproduction import reproduction
from viewbench.reports.tables.robustness import robustness
from viewbench.reports.tables.scores import BRIER, ECE, ERROR_AUROC, F1, NLL, PRECISION, Metric
from viewbench.reports.tables.settings import training_recipes, tuned_settings
from viewbench.reports.tables.studies import studies
from viewbench.reports.tables.views import views_alone, views_removed


def chapter(comparison: Comparison, figures: Mapping[str, Sequence[Figure]]) -> Chapter:
    """`figures` are keyed by the title of their section. A section with nothing to show is left out."""

    def metrics(*wanted: Metric) -> list[Table]:
        return [metric_table(comparison, metric) for metric in wanted if comparison.contests]

    tables: dict[str, Iterable[Table]] = {
        "Leaderboard": [*leaderboard(comparison), *significance.choices(comparison), *efficiency(comparison)],
        "Reproduction": reproduction(comparison),
        "Significance": [
            *significance.across_datasets(comparison),
            *significance.within_datasets(comparison),
        ],
        "Cost": efficiency_by_dataset(comparison),
        "Precision and F1": metrics(PRECISION, F1),
        "Calibration": metrics(NLL, BRIER, ECE, ERROR_AUROC),
        "Robustness": [*robustness(comparison), *views_removed(comparison)],
        "Studies": studies(comparison),
        "Views": views_alone(comparison),
        "Training": [*training_recipes(comparison), *tuned_settings(comparison)],
    }
    sections = [Section(title, [*own, *figures.get(title, ())]) for title, own in tables.items()]
    headline, *findings = answer(comparison)
    return Chapter(
        name=comparison.setup.name(),
        title=comparison.setup.title,
        datasets=comparison.datasets,
        headline=headline,
        findings=findings,
        protocol=protocol.paragraph(comparison),
        sections=[section for section in sections if section.exhibits],
    )
