"""Commands that describe methods and datasets."""

import json
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from viewbench.cli import console, options

app = Typer()


@app.command()
def methods(
    name: Annotated[str | None, Argument(help="A method whose settings to show.")] = None,
    plugins: options.Plugins = None,
    as_json: options.AsJson = False,
    markdown: Annotated[bool, Option("--markdown", help="Print the manual's table.")] = False,
) -> None:
    """List the methods, or one method's settings."""
    from viewbench.methods.description import describe, markdown_table
    from viewbench.planning.selection import open_registry

    registry, _ = open_registry(plugins or [])
    described = [describe(method) for method in ([registry.find(name)] if name else registry.values())]
    if as_json:
        print(json.dumps(described, indent=2))
    elif markdown:
        print(markdown_table(registry.values()))
    elif name:
        console.out.print(f"{described[0]['title']}: {described[0]['summary']}")
        _print_table(described[0]["settings"], ["name", "fair", "paper", "search"])
    else:
        _print_table(described, ["name", "family", "fidelity", "summary"])
    for message in registry.broken:
        console.complain(message)


@app.command()
def datasets(as_json: options.AsJson = False) -> None:
    """List the catalogue, and how this machine would get each dataset."""
    from viewbench.datasets.catalogue import CATALOGUE

    fields = ["name", "title", "rows", "classes", "widths", "credit"]
    described = [
        {name: getattr(each, name) for name in fields} | {"status": each.status()}
        for each in CATALOGUE.values()
    ]
    if as_json:
        print(json.dumps(described, indent=2))
    else:
        _print_table(described, ["name", "status", "rows", "classes", "widths"])


@app.command()
def inspect(
    dataset: Annotated[str, Argument(help="A catalogue name or a path.")],
    as_json: options.AsJson = False,
    id: options.Id = None,
    label: options.Label = None,
    group: options.Group = None,
    time: options.Time = None,
    views: options.Views = None,
) -> None:
    """Show what was read from a dataset, and what would spoil a result."""
    from viewbench.datasets import inspection
    from viewbench.datasets.loading import load_dataset
    from viewbench.datasets.roles import Roles
    from viewbench.datasets.splits import default_scheme

    data = load_dataset(dataset, Roles.from_dict(options.named_roles(id, label, group, time, views)))
    found = inspection.inspect(data)
    if as_json:
        print(json.dumps(found.as_json(), indent=2))
        return
    console.out.print(
        f"{data.name}: {len(data):,} rows, {len(data.classes)} classes, default split: {default_scheme(data)}"
    )
    _print_table(found.as_json()["views"], ["name", "width", "missing_rows"])
    for finding in found.findings or ["Nothing was found that would spoil a result."]:
        console.out.print(f"- {finding}")


@app.command()
def check(
    target: Annotated[str, Argument(metavar="METHOD|FILE.py", help="A method's name, or a plugin file.")],
    plugins: options.Plugins = None,
) -> None:
    """Run the contract that every method passes."""
    from pathlib import Path

    from viewbench.contract import CLAUSES, stacking_advice, violation
    from viewbench.errors import InputError
    from viewbench.planning.selection import open_registry

    registry, _ = open_registry(plugins or [])
    chosen = registry.add_file(Path(target)) if target.endswith(".py") else [registry.find(target)]
    if not chosen:
        raise InputError(
            f"{target} defines no method: it needs a subclass of LateFusion, Network or Solver with a `name`"
        )
    broken = False
    for method in chosen:
        console.out.print(method.name, style="bold")
        for clause in CLAUSES:
            problem = violation(method, clause)
            line = f"  FAIL  {clause.__doc__} {problem}" if problem else f"  ok    {clause.__doc__}"
            console.out.print(line, style="red" if problem else None, soft_wrap=True)
            broken |= bool(problem)
        if not broken and (advice := stacking_advice(method)):
            console.out.print(f"  note  {advice}", soft_wrap=True)
    raise Exit(int(broken))


def _print_table(rows: list[dict[str, Any]], columns: list[str]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(*(name.replace("_", " ") for name in columns), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        cells = (row[name] for name in columns)
        table.add_row(
            *(", ".join(map(str, cell)) if isinstance(cell, tuple) else str(cell) for cell in cells)
        )
    console.out.print(table)
