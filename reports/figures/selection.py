"""Which methods and models get figures, so that a figure stays legible and a report stays quick."""

from viewbench.reports.comparison import Comparison
from viewbench.reports.figures.canvas import COLOURS

FEATURED, LEADERS = 7, 2
FEW_CLASSES = len(COLOURS)


def featured(comparison: Comparison) -> list[str]:
    """Plugins, the leaders, then those with studies, with most to show, or of our own."""
    finished = [name for name in comparison.methods if name in comparison.accuracy.index]
    studied = set(comparison.studies.method)

    def claims(name: str) -> tuple[bool, ...]:
        card = comparison.results.methods[name]
        arrays = next(comparison.arrays(name, comparison.accuracy.loc[name].first_valid_index()))
        insights = sum(key.startswith(("signals/", "matrices/")) for key in arrays)
        return card.plugin, name in finished[:LEADERS], name in studied, insights > 1, card.fidelity == "ours"

    return sorted(finished, key=claims, reverse=True)[:FEATURED]


def showcases(comparison: Comparison, method: str) -> list[str]:
    """The datasets that `method` finished: first those with few classes, and of those the largest."""
    cards = comparison.results.datasets
    finished = comparison.accuracy.loc[method].dropna().index
    return sorted(finished, key=lambda name: (max(FEW_CLASSES, len(cards[name].classes)), -cards[name].rows))


def models(comparison: Comparison, methods: list[str], most: int) -> list[tuple[str, str]]:
    """(method, dataset) pairs. Every method gets one dataset before any gets a second."""
    turns = [
        (turn, order, method, dataset)
        for order, method in enumerate(methods)
        for turn, dataset in enumerate(showcases(comparison, method))
    ]
    return [(method, dataset) for _, _, method, dataset in sorted(turns)[:most]]
