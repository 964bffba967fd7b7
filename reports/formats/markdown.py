"""GitHub-flavoured Markdown."""

import re

from viewbench.reports.exhibits import Cell, Column, Table
from viewbench.reports.words import one_line

SPECIAL = re.compile(r"[\\`*\[\]<>|#$~&]|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is inert
EMPHASES = {"best": "**{}**", "second": "<ins>{}</ins>", "": "{}"}


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", one_line(text))


def grid(table: Table) -> str:
    columns = [_lines(column) for column in table.columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _lines(column: Column) -> list[str]:
    """Padded, so that the file also reads as plain text."""
    cells = [_code(cell.text) if column.kind == "code" else _cell(cell) for cell in column.cells]
    lines = [escape(column.header), *cells]
    width = min(40, max(3, *map(len, lines)))
    if column.kind == "number":
        return [line.rjust(width) for line in (lines[0], "-" * (width - 1) + ":", *cells)]
    return [line.ljust(width) for line in (lines[0], "-" * width, *cells)]


def _cell(cell: Cell) -> str:
    alias = f" ({escape(cell.alias)})" if cell.alias else ""
    return f"{EMPHASES[cell.emphasis].format(escape(cell.full_text))}{alias} {cell.mark}".rstrip()


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    inner = one_line(text).replace("|", r"\|")
    return f"{fence} {inner} {fence}" if text else ""
