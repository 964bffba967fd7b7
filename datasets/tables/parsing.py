"""A CSV or TSV file as a Table: every cell as text, and every row traceable to its line."""

import csv
import re
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.limits import check_bytes, check_size
from viewbench.datasets.names import canonical
from viewbench.datasets.roles import Roles
from viewbench.datasets.tables.head import Head, read_head
from viewbench.datasets.tables.table import Mask, Table, matches, tidy

SEPARATORS = "\t;,|"  # on a tie the earlier wins: commas may be decimal marks
BLOCK_BYTES = 1 << 25  # large, so that a very wide table is not cut into slivers
INDEX = "Unnamed: 0"  # pandas' name for the nameless first column that holds a saved index


def read_table(
    path: Path, roles: Roles, *, is_wide: bool = False, has_header: bool = True, separators: str = SEPARATORS
) -> Table:
    """The rows under the header, without blank ones. With no header the columns are named 1, 2, 3..."""
    try:
        check_bytes(path.stat().st_size, path.name)
        return _read(
            read_head(path, roles, has_header, separators), roles, None if is_wide else tidy(path.stem)
        )
    except UnicodeError as error:
        raise DatasetError(
            f"{path.name} is not {roles.encoding or 'UTF-8'} text: save it as UTF-8, "
            'or set its encoding, as in encoding = "cp1252" or "utf-16"'
        ) from error
    except (OSError, LookupError, csv.Error) as error:
        raise DatasetError(f"{path.name} cannot be read: {error}") from error


def _read(head: Head, roles: Roles, view: str | None) -> Table:
    _check_cells(head)
    try:
        cells = _parse(head)
    except pa.ArrowInvalid as error:
        _refuse_ragged(head)
        if line := head.padded_quote():
            raise DatasetError(
                f"{head.path.name}, row {line}: a space before an opening quote keeps the quotes from "
                "holding the cell together; remove the space"
            ) from error
        raise DatasetError(f"{head.path.name} cannot be read as a table: {str(error)[:200]!r}") from error
    if len(cells) and re.search(r"[\r\n]", cells.columns[-1][-1].as_py()):
        _refuse_ragged(head, strict=True)  # an open quote swallows the rest of the file
    blank = _blank_rows(cells)
    if blank.all():
        raise DatasetError(f"{head.path.name} has no rows under its header")
    columns = {
        name: column
        for name, column in zip(
            head.names, (cells.filter(~blank) if blank.any() else cells).columns, strict=True
        )
        if not (name.startswith("Unnamed: ") and matches(column, r"\s*").all())
    }

    def line_of(row: int) -> int:
        return next((record.first_line for record in islice(head.body(), row, None)), row + 1)

    table = Table(head.path.name, columns, np.flatnonzero(~blank), roles, head.separator, line_of, view=view)
    _refuse_totals(table)
    return table


def _check_cells(head: Head) -> None:
    """Counting lines is much quicker than parsing them. Each cell takes a byte, so blank lines do no harm."""
    with head.path.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(partial(file.read, BLOCK_BYTES), b""))
    check_size(min(lines * len(head.names), head.path.stat().st_size), head.path.name)


def _parse(head: Head) -> pa.Table:
    """Every cell as text, so that IDs keep their zeros and no type is guessed."""
    return pyarrow.csv.read_csv(
        head.path,
        pyarrow.csv.ReadOptions(
            skip_rows=head.lines,
            column_names=head.names,
            encoding=head.encoding,
            block_size=BLOCK_BYTES,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=head.separator,
            newlines_in_values=True,
            ignore_empty_lines=len(head.names) > 1,  # in a single column, an empty line is a blank cell
            invalid_row_handler=lambda row: "error" if tidy(row.text.replace(head.separator, "")) else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(head.names, pa.string())),
    )


def _blank_rows(cells: pa.Table) -> Mask:
    blank = np.ones(len(cells), dtype=bool)
    for column in cells.columns:
        if blank.any():
            blank &= matches(column, r"[\s\pZ\x00]*")
    return blank


def _refuse_ragged(head: Head, strict: bool = False) -> None:
    record, width = None, len(head.names)
    for record in head.body(strict):
        if (found := len(record.cells)) != width:
            raise DatasetError(
                f"{head.path.name}, row {record.first_line}: expected {width} cells, found {found}"
            )
    if record is None:
        raise DatasetError(f"{head.path.name} has no rows under its header")


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's last row of sums would pass for one more sample."""
    for name, column in islice(table.columns.items(), 2):
        if len(table) > 1 and re.fullmatch(r"(grand )?(totals?|sum):?", canonical(column[-1].as_py())):
            text = table.text(name)
            if text[-1] not in text[:-1]:
                raise table.error(name, len(table) - 1, "this looks like a row of totals; delete it")
