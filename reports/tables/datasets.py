"""The datasets of a report."""

from viewbench.reports.exhibits import Cell, Column, Table
from viewbench.reports.results import Results
from viewbench.reports.words import listing


def datasets(results: Results) -> Table:
    names = sorted(results.datasets)
    cards = [results.datasets[name] for name in names]
    sizes = {
        "Rows": [card.rows for card in cards],
        "Classes": [len(card.classes) for card in cards],
        "Views": [len(card.views) for card in cards],
    }
    columns = [
        Column.of("Dataset", names),
        *(Column(header, [Cell(f"{n:,}", n) for n in numbers]) for header, numbers in sizes.items()),
        Column("View widths", [Cell(listing(map(str, card.views.values()), most=9)) for card in cards]),
        Column.of("Fingerprint", [card.fingerprint[:12] for card in cards]),
    ]
    notes = [
        f"{name}: {card.credit.rstrip('.')}." for name, card in zip(names, cards, strict=True) if card.credit
    ]
    caption = "The fingerprint identifies the exact data, since several versions circulate under one name."
    return Table("datasets", "Datasets", caption, columns, notes)
