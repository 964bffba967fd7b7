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
        names, units, *body = (Text(" " * GAP).join(row) for row in zip(labels, *block, strict=True))
        rule = Text(("-" if console.options.ascii_only else "─") * names.cell_len, "dim")
        lines = [line for line in (names, units, rule, *body) if line.plain.strip()]
        for line in lines:
            line.rstrip()
        console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)
    notes = " ".join([table.caption, *table.footnotes("* Best. + Second.")])
    console.print(_text(notes, console, "dim"), end="\n\n")


def _lines(column: Column, console: Console) -> list[Text]:
    """A column's header, unit and cells, padded to one width. Numbers align before their marks."""
    name, bracket, unit = shorten(column.header, LONGEST_NAME).partition(" (")
    header = [_text(name, console, "bold"), _text(bracket.strip() + unit, console)]
    if column.kind != "number":
        lines = [*header, *(_text(_label(cell), console) for cell in column.cells)]
    else:
        numbers = [_text(cell.full_text, console, STYLES[cell.emphasis]) for cell in column.cells]
        marks = [SIGNS[cell.emphasis] + cell.mark for cell in column.cells]
        room = max(map(len, marks))
        lines = header + [
            Text.assemble(number, _text(mark.ljust(room), console))
            for number, mark in zip(numbers, marks, strict=True)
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
