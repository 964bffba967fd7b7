"""Commands on a results folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from viewbench.cli import console

app = Typer()

Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]


@app.command()
def report(
    folder: Folder = Path("runs/latest"),
    figures: Annotated[bool, Option(help="Draw the figures too.")] = True,
) -> None:
    """Render the tables and figures again, training nothing."""
    from viewbench.reports.terminal import print_leaderboard
    from viewbench.storage.publishing import publish
    from viewbench.storage.results import read_results
    from viewbench.storage.store import Store

    store = Store(folder)
    with store.locked():
        results = read_results(store)
        publish(store, results, figures=figures, force=True)
    print_leaderboard(results, console.out)
    console.say(f"Report: {folder / 'report' / 'index.html'}")


@app.command()
def ui(
    folder: Folder = Path("runs/latest"),
    port: Annotated[int, Option(min=0, max=65535, help="On this machine only; 0 for any free one.")] = 5000,
) -> None:
    """Browse and compare the runs in MLflow, also while they go on."""
    from viewbench.storage.store import Store
    from viewbench.tracking.ui import serve

    serve(Store(folder), port, lambda link: console.out.print(f"Runs: {link}", soft_wrap=True))
