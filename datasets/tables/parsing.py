"""A CSV or TSV file as a Table: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.limits import check_bytes, check_size
from viewbench.datasets.names import fold
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.table import Mask, Table, matches, tidy

SEPARATORS = "\t;,|"  # on a tie the earlier wins: commas may be decimal marks
HEAD_LINES = 100  # the header is looked for in these
BLOCK_BYTES = 1 << 25  # large, so that a very wide table is not cut into slivers
INDEX = "Unnamed: 0"  # pandas' name for the nameless first column that holds a saved index
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Record:
    """One row of a file, which may span lines."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_table(path: Path, roles: Roles, *, has_header: bool = True) -> Table:
    """The rows under the header, without blank ones. With no header the columns are named 1, 2, 3..."""
    try:
        check_bytes(path.stat().st_size, path.name)
        return _read(path, roles, has_header)
    except UnicodeError as error:
        raise DatasetError(
            f"{path.name} is not {roles.encoding or 'UTF-8'} text: save it as UTF-8, "
            'or set its encoding, as in encoding = "cp1252" or "utf-16"'
        ) from error
    except (OSError, LookupError, csv.Error) as error:
        raise DatasetError(f"{path.name} cannot be read: {error}") from error


def _read(path: Path, roles: Roles, has_header: bool) -> Table:
    head = list(islice(_lines(path, roles), HEAD_LINES))
    separator = max(SEPARATORS, key=lambda candidate: _fit(head, candidate))
    records = list(_records(head, separator))
    if not records:
        raise DatasetError(f"{path.name} is empty")
    if has_header:
        header = _header(path, records, roles)
    else:
        header = Record(0, 0, [str(i + 1) for i in range(len(records[0].cells))])
    names = _names(path, header, records)

    def body(strict: bool = False) -> Iterator[Record]:
        return _records(_lines(path, roles), separator, skip=header.last_line, strict=strict)

    try:
        cells = _parse(path, roles, separator, header.last_line, len(names))
    except pa.ArrowInvalid as error:
        _refuse_ragged(path, body(), len(names))
        raise DatasetError(f"{path.name} cannot be read as a table: {tidy(str(error))[:200]!r}") from error
    if len(cells) and re.search(r"[\r\n]", cells.columns[-1][-1].as_py()):
        _refuse_ragged(path, body(strict=True), len(names))  # an open quote swallows the rest of the file
    blank = _blank_rows(cells)
    if blank.all():
        raise DatasetError(f"{path.name} has no rows under its header")
    columns = {
        name: column
        for name, column in zip(names, (cells.filter(~blank) if blank.any() else cells).columns, strict=True)
        if not (name.startswith("Unnamed: ") and matches(column, r"\s*").all())
    }

    def line_of(row: int) -> int:
        return next((record.first_line for record in islice(body(), row, None)), row + 1)

    table = Table(path.name, columns, np.flatnonzero(~blank), roles, separator, line_of)
    _refuse_totals(table)
    return table


def _lines(path: Path, roles: Roles) -> Iterator[str]:
    with path.open(encoding=roles.encoding or "utf-8", newline="") as file:
        yield file.readline().removeprefix("\ufeff")
        yield from file


def _records(lines: Iterable[str], separator: str, skip: int = 0, strict: bool = False) -> Iterator[Record]:
    """The rows that are not blank. Slow, so for a file's head and for locating errors only."""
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
    full = [
        record
        for record in records
        if 2 * record.filled > fullest or record.filled == len(record.cells) == fullest
    ]
    keys = {fold(roles.id or "id"), fold(roles.label or "label")}
    for record in full:
        texts = (cell for cell in record.cells if not NUMBER.fullmatch(cell))
        if not keys.isdisjoint(map(fold, texts)):
            return record
    unnamed_index = [record for record in records[:1] if record.cells[0] == "" and all(record.cells[1:])]
    header = (unnamed_index or full)[0]
    numbers = [cell for cell in header.cells if NUMBER.fullmatch(cell)]
    if numbers != [str(i) for i in range(len(numbers))] or len(numbers) == 1:  # pandas' names are 0, 1, 2...
        raise DatasetError(
            f"{path.name}, row {header.first_line}: the header should name the columns, but holds the "
            f"number {numbers[0]}; add a header row, with an id column if the names are numbers"
        )
    return header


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


def _parse(path: Path, roles: Roles, separator: str, skip: int, width: int) -> pa.Table:
    """Every cell as text, so that IDs keep their zeros and no type is guessed."""
    names = [str(i) for i in range(width)]
    reader = pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(
            skip_rows=skip, column_names=names, block_size=BLOCK_BYTES, encoding=roles.encoding or "utf8"
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=width > 1,  # in a single column, an empty line is a blank cell
            invalid_row_handler=lambda row: "error" if row.text.replace(separator, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    batches, rows = [], 0
    with reader:
        for batch in reader:
            rows += len(batch)
            check_size(rows * width, f"the first {rows:,} rows of {path.name}")
            batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _blank_rows(cells: pa.Table) -> Mask:
    blank = np.ones(len(cells), dtype=bool)
    for column in cells.columns:
        if blank.any():
            blank &= matches(column, r"[\s\pZ\x00]*")
    return blank


def _refuse_ragged(path: Path, records: Iterable[Record], width: int) -> None:
    record = None
    for record in records:
        if len(record.cells) != width:
            raise DatasetError(
                f"{path.name}, row {record.first_line}: {len(record.cells)} cells, but the header has {width}"
            )
    if record is None:
        raise DatasetError(f"{path.name} has no rows under its header")


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's last row of sums would pass for one more sample."""
    for name, column in islice(table.columns.items(), 2):
        if len(table) > 1 and re.fullmatch(r"(grand )?(totals?|sum):?", fold(column[-1].as_py())):
            text = table.text(name)
            if text[-1] not in text[:-1]:
                raise table.error(name, len(table) - 1, "this looks like a row of totals; delete it")
