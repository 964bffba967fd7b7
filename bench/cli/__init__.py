"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import logging
import sys

import typer

from viewbench.cli import catalogues, models, results, running
from viewbench.cli.console import complain
from viewbench.cli.process import interruptible, outlive_readers, spare_garbage_collection

app = typer.Typer(
    help="A fair, fast benchmark harness for multi-view classification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (running, results, models, catalogues):
    app.add_typer(commands.app)


def main() -> None:
    """Exits with 0 when done, 1 if some job failed, and 2 for bad input."""
    spare_garbage_collection()
    outlive_readers()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("viewbench").addHandler(logging.StreamHandler())
    logging.getLogger("viewbench").propagate = False
    advice = " Finished jobs are kept, and the same command resumes." if sys.argv[1:2] == ["run"] else ""
    try:
        with interruptible(f"Stopped.{advice}"):
            app(prog_name="viewbench")
    except (ValueError, OSError) as error:
        from viewbench.datasets.dataset import DatasetError
        from viewbench.errors import InputError
        from viewbench.methods.settings import MethodError

        if not isinstance(error, InputError | DatasetError | MethodError | OSError):
            raise
        complain(str(error))
        sys.exit(2)
