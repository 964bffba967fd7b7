"""The templates, each with the escaping of its own format."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from viewbench.reports.exhibits import Table
from viewbench.reports.formats import latex, markdown


def _unless_safe(escape: Callable[[str], str]) -> Callable[[Any], str]:
    return lambda value: value if hasattr(value, "__html__") else escape(str(value))


TEMPLATES = Path(__file__).with_name("templates")
FORMATS: dict[str, dict[str, Any]] = {
    ".html": {"autoescape": True},
    ".md": {"finalize": _unless_safe(markdown.escape)},
    ".tex": {  # Jinja's own delimiters are all common in LaTeX
        "finalize": _unless_safe(latex.escape),
        **{"variable_start_string": "<<", "variable_end_string": ">>"},
        **{"block_start_string": "<%", "block_end_string": "%>"},
        **{"comment_start_string": "<#", "comment_end_string": "#>"},
    },
}


def fill(template: str, **values: Any) -> str:
    return _environment(Path(template).suffix).get_template(template).render(values)


def embedded_png(folder: Path, name: str) -> str:
    return "data:image/png;base64," + base64.b64encode((folder / f"{name}.png").read_bytes()).decode()


@cache
def _environment(suffix: str) -> Environment:
    """Whatever a template prints is escaped, unless the template marks it `safe`."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **FORMATS[suffix],
    )
    environment.filters |= {"grid": markdown.grid, "pages": latex.pages, "height": latex.height}
    environment.tests["table"] = lambda exhibit: isinstance(exhibit, Table)
    return environment
