"""Writing files so that a crash leaves the old content or the new, and never a part."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = r"^(?=[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)"  # a signed number is no formula


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        write_durably(partial, content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def csv_bytes(table: "pd.DataFrame") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = table.select_dtypes(["object", "string"]).columns
    guarded = table.assign(
        **{name: table[name].astype("string").str.replace(FORMULA_START, "'", regex=True) for name in texts}
    )
    return str(guarded.to_csv(index=False, lineterminator="\n")).encode()
