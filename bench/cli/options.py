"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

DATA = "Your own data"

Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="A file of your own methods or faults.")
]
Protocol = Annotated[
    str | None,
    Option(metavar="fair|paper", help="One recipe for all (default), or each method's published one."),
]
Changes = Annotated[list[str] | None, Option("--set", metavar="[METHOD.]KEY=VALUE", help="Change a setting.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="Joins the files.", rich_help_panel=DATA)]
Label = Annotated[
    str | None, Option(metavar="NAME", help="The column or key of the labels.", rich_help_panel=DATA)
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Rows of a group stay together.", rich_help_panel=DATA)
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Train on the past, test on the future.", rich_help_panel=DATA)
]
Views = Annotated[
    str | None, Option(metavar="NAME,...", help="The keys or files that are views.", rich_help_panel=DATA)
]


def named_roles(id: Id, label: Label, group: Group, time: Time, views: Views) -> dict[str, object]:
    """The roles that the flags name, as `Roles.from_dict` takes them."""
    given = {"id": id, "label": label, "group": group, "time": time, "views": views and views.split(",")}
    return {role: name for role, name in given.items() if name}


def parse_changes(changes: Changes) -> dict[str, str]:
    for change in changes or []:
        if "=" not in change:
            raise BadParameter(f"{change!r} is not KEY=VALUE", param_hint="--set")
    return dict(change.split("=", 1) for change in changes or [])
