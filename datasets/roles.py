"""What the user says about their own data, through flags or a small TOML file."""

import tomllib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

from viewbench.datasets.dataset import DatasetError


@dataclass(frozen=True)
class Roles:
    """Which columns or keys play which part, and how a table is spelled. Whatever is unset is detected."""

    id: str | None = None
    label: str | None = None
    group: str | None = None
    time: str | None = None
    views: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()  # columns to leave out
    categorical: tuple[str, ...] = ()  # columns to one-hot encode, even if they hold numbers
    missing: tuple[str, ...] = ()  # further spellings of a blank cell, such as "-999"
    incomplete: str | None = None  # "skip" leaves out rows with no label or no view; else they are errors
    decimal: str | None = None  # "." or ","
    date_format: str | None = None  # of the time column, as for strptime
    encoding: str | None = None  # UTF-8 when unset

    def __post_init__(self) -> None:
        for key, choices in {"decimal": (".", ","), "incomplete": ("refuse", "skip")}.items():
            if getattr(self, key) not in (None, *choices):
                raise DatasetError(f"{key} must be {choices[0]!r} or {choices[1]!r}")

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        """Roles from parsed TOML or JSON, with every key and type checked."""
        defaults = {field.name: field.default for field in fields(cls)}
        checked: dict[str, Any] = {}
        for key, value in settings.items():
            if key not in defaults:
                raise DatasetError(f"unknown key {key!r}; the keys are {', '.join(defaults)}")
            is_list = defaults[key] == ()
            items = value if is_list and isinstance(value, list | tuple) else [value]
            if not all(isinstance(item, str) for item in items):
                raise DatasetError(f"{key} must be {'a list of quoted names' if is_list else 'in quotes'}")
            checked[key] = tuple(items) if is_list else value
        return cls(**checked)

    def to_dict(self) -> dict[str, Any]:
        """The roles that are set."""
        return {key: value for key, value in asdict(self).items() if value}

    def with_settings_of(self, path: Path) -> Self:
        """These roles, with the unset ones taken from the settings file of the data at `path`."""
        file = settings_file(path)
        try:
            if not file.is_file():
                return self
            return self.from_dict(tomllib.loads(file.read_text("utf-8-sig")) | self.to_dict())
        except (OSError, ValueError) as error:
            raise DatasetError(f"{file.name}: {error}") from error


def settings_file(path: Path) -> Path:
    """`dataset.toml` in a folder; `pumps.toml` beside the single file `pumps.csv`."""
    return path / "dataset.toml" if path.is_dir() else path.with_suffix(".toml")
