"""Tables for the terminal. One that is too wide continues below, so that no number is cut."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from viewbench.reports.exhibits import Cell, Column, Table
from viewbench.reports.words import one_line, shorten

GAP = 2
LONGEST_NAME = 32
STYLES = {"best": "bold", "second": "underline", "": ""}
SIGNS = {"best": "*", "second": "+", "": ""}  # a pipe loses the styles


def print_heading(text: str, console: Console) -> None:
    console.print(_text(text, console, "bold cyan"), end="\n\n")


def print_table(table: Table, console: Console) -> None:
    console.print(_text(table.title, console, "bold"))
    labels, *columns = (_lines(column, console) for column in table.columns)
    for block in _blocks(columns, console.width - labels[0].cell_len):
        rows = [Text(" " * GAP).join(row) for row in zip(labels, *block, strict=True)]
        rule = Text(("-" if console.options.ascii_only else "─") * rows[0].cell_len, "dim")
        for row in rows:
            row.rstrip()
        console.print(Text("\n").join([rows[0], rule, *rows[1:]]), end="\n\n", soft_wrap=True)
    notes = " ".join([table.caption, *table.footnotes("* Best. + Second.")])
    console.print(_text(notes, console, "dim"), end="\n\n")


def _lines(column: Column, console: Console) -> list[Text]:
    """A column's header and cells, padded to one width. Numbers align on the right, before their marks."""
    header = _text(shorten(column.header, LONGEST_NAME), console, "bold")
    if column.kind != "number":
        lines = [header, *(_text(_label(cell), console) for cell in column.cells)]
    else:
        numbers = [_text(cell.full_text, console, STYLES[cell.emphasis]) for cell in column.cells]
        marks = [SIGNS[cell.emphasis] + cell.mark for cell in column.cells]
        room = max(map(len, marks))
        lines = [
            Text.assemble(text, _text(mark.ljust(room), console))
            for text, mark in zip([header, *numbers], ["", *marks], strict=True)
        ]
    width = max(line.cell_len for line in lines)
    for line in lines:
        line.align("right" if column.kind == "number" else "left", width)
    return lines


def _label(cell: Cell) -> str:
    return shorten(f"{cell.text} ({cell.alias})" if cell.alias else cell.text, LONGEST_NAME) + cell.mark


def _blocks(columns: list[list[Text]], room: int) -> Iterator[list[list[Text]]]:
    block: list[list[Text]] = []
    for column in columns:
        if block and sum(lines[0].cell_len + GAP for lines in [*block, column]) > room:
            yield block
            block = []
        block.append(column)
    yield block


def _text(text: str, console: Console, style: str = "") -> Text:
    """Never read as markup, and always printable in the console's encoding."""
    return Text(one_line(text).encode(console.encoding, "replace").decode(console.encoding), style)
