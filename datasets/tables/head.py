"""The top of a CSV file: its separator, and its header below any title."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.names import canonical
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.table import tidy

HEAD_LINES = 100  # the header is looked for in these
NUMBER_LIKE = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")  # under either decimal mark


@dataclass(frozen=True)
class Record:
    """One row of a file, which may span lines."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def numbers(self) -> list[str]:
        return [cell for cell in self.cells if NUMBER_LIKE.fullmatch(cell)]


@dataclass(frozen=True)
class Head:
    """Where a file's rows begin, and how they are cut."""

    path: Path
    encoding: str
    separator: str
    names: list[str]
    lines: int  # down to and including the header

    def body(self, strict: bool = False) -> Iterator[Record]:
        """The rows below the header. Slow, so for locating errors only."""
        return _records(_lines(self.path, self.encoding), self.separator, self.lines, strict)

    def padded_quote(self) -> int | None:
        """The first line with spaces before a quoted cell that holds a separator or a line break."""
        separator = re.escape(self.separator)
        padded = re.compile(rf'(^|{separator}) +"([^"]|"")*({separator}|$)')
        lines = islice(enumerate(_lines(self.path, self.encoding), 1), self.lines, None)
        return next((number for number, line in lines if padded.search(line)), None)


def read_head(path: Path, roles: Roles, has_header: bool, separators: str) -> Head:
    encoding = roles.encoding or "utf-8"
    lines = list(islice(_lines(path, encoding), HEAD_LINES))
    separator = max(separators, key=lambda candidate: _fit(lines, candidate))
    records = list(_records(lines, separator))
    if not records:
        raise DatasetError(f"{path.name} is empty")
    if has_header:
        header = _header(path, records, roles)
    else:
        header = Record(0, 0, [str(i + 1) for i in range(len(records[0].cells))])
    return Head(path, encoding, separator, _names(path, header, records), header.last_line)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, newline="") as file:
        yield file.readline().removeprefix("\ufeff")
        yield from file


def _records(lines: Iterable[str], separator: str, skip: int = 0, strict: bool = False) -> Iterator[Record]:
    """The rows that are not blank."""
    reader = csv.reader(islice(lines, skip, None), delimiter=separator, skipinitialspace=True, strict=strict)
    last_line = skip
    try:
        for cells in reader:
            record = Record(last_line + 1, skip + reader.line_num, [tidy(cell) for cell in cells])
            last_line = record.last_line
            if record.filled:
                yield record
    except csv.Error as error:
        raise csv.Error(f"row {last_line + 1} has a stray quote or a huge cell ({error})") from error


def _fit(head: list[str], separator: str) -> tuple[int, bool]:
    """How many rows the separator cuts into equally many cells. If none cuts any, the comma wins."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(record.cells) for record in _records(head, separator) if len(record.cells) > 1)
    return max(widths.values(), default=0), separator == "," and not widths


def _header(path: Path, records: list[Record], roles: Roles) -> Record:
    """The first full row that names the ID or label, or else the first full row. Titles are sparser."""
    fullest = max(record.filled for record in records)
    full = [record for record in records if 2 * record.filled > fullest]
    keys = {canonical(roles.id or "id"), canonical(roles.label or "label")}
    unnamed_index = [record for record in records[:1] if record.cells[0] == "" and all(record.cells[1:])]
    header = (unnamed_index or full)[0]
    for record in full:
        texts = (cell for cell in record.cells if not NUMBER_LIKE.fullmatch(cell))
        if not keys.isdisjoint(map(canonical, texts)) and not _is_data(record, header, records):
            return record
    if numbers := _stray_numbers(header):
        raise DatasetError(
            f"{path.name}, row {header.first_line}: the header should name the columns, but holds the "
            f"number {numbers[0]}; add a header row, with an id column if the names are numbers"
        )
    return header


def _stray_numbers(header: Record) -> list[str]:
    """Its numbers, unless they are pandas' names 0, 1, 2..."""
    return [] if header.numbers == [str(i) for i in range(len(header.numbers))] else header.numbers


def _is_data(record: Record, header: Record, records: list[Record]) -> bool:
    """Whether a row with a cell such as `ID`, for Idaho, is data under an earlier `header`."""
    if record.first_line <= header.first_line or _stray_numbers(header):
        return False
    if header.filled + (header.cells[0] == "") < record.filled:  # too sparse, so a title
        return False
    others = [other for other in records if other.first_line > header.first_line and other is not record]
    recurs = any(
        cell and cell == twin
        for other in others
        for cell, twin in zip(record.cells, other.cells, strict=False)
    )
    return bool(record.numbers) or recurs or record.filled < header.filled or record is records[-1]


def _names(path: Path, header: Record, records: list[Record]) -> list[str]:
    """One name for each cell of a row. Only the header, or only the rows, may end in a spare separator."""
    cells = header.cells
    first = next((record.cells for record in records if record.first_line > header.last_line), cells)
    if not any(cells[len(first) :] + first[len(cells) :]):
        cells = (cells + [""] * len(first))[: len(first)]
    names = [cell or f"Unnamed: {i}" for i, cell in enumerate(cells)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DatasetError(f"{path.name}, row {header.first_line}: {count} columns are named {name!r}")
    return names
