"""Tables and figures as data. Every string here is plain text, which each format escapes in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "label", "code"]  # only code wraps
Emphasis = Literal["", "best", "second"]
Place = Literal["body", "appendix", "screen"]
"""The paper prints the body, then the appendix, and leaves out the rest. The page folds all but the body."""

TIED = "≈"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what it sorts by
    spread: str = ""  # follows a ±
    mark: str = ""  # explained in the table's notes
    emphasis: Emphasis = ""
    alias: str = ""  # a method's name on the command line, where its title does not give that away

    @property
    def full_text(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[Cell]
    kind: Kind = "number"

    @classmethod
    def of(cls, header: str, texts: Sequence[str], kind: Kind = "label") -> "Column":
        return cls(header, [Cell(text) for text in texts], kind)


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    caption: str
    columns: Sequence[Column]  # the first names the rows
    notes: Sequence[str] = ()
    place: Place = "body"

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def footnotes(self, legend: str = "Bold is best and underlined is second.") -> list[str]:
        """The notes, after the format's own `legend` of emphasis if any cell has some."""
        emphasised = any(cell.emphasis for column in self.columns for cell in column.cells)
        return [legend, *self.notes] if emphasised else list(self.notes)


@dataclass(frozen=True)
class Figure:
    name: str  # of its files, figures/NAME.pdf and figures/NAME.png
    title: str
    caption: str
    inches: float  # the width that it was drawn for
    place: Place = "body"


@dataclass(frozen=True)
class Section:
    title: str
    exhibits: Sequence[Table | Figure]

    def placed(self, *places: Place) -> list[Table | Figure]:
        return [exhibit for exhibit in self.exhibits if exhibit.place in places]


@dataclass(frozen=True)
class Chapter:
    """All that is reported of one setup."""

    name: str
    title: str
    datasets: Sequence[str]
    headline: str
    findings: Sequence[str]
    protocol: str
    sections: Sequence[Section]
