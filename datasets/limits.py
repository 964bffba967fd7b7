"""The limit on the size of a dataset, checked before memory is spent on it."""

import os

from viewbench.datasets.dataset import DatasetError

VARIABLE = "VIEWBENCH_MAX_GB"
DEFAULT_GB = 4.0
BYTES_PER_CELL = 4  # float32


def check_size(cells: int, what: str) -> None:
    """Refuse `what` if its `cells` values would pass the limit as a dense array."""
    check_bytes(int(cells) * BYTES_PER_CELL, f"{what} ({cells:,} values)")


def check_bytes(size: int, what: str) -> None:
    """Refuse `what` if its `size` in memory would pass the limit."""
    try:
        limit = float(os.environ.get(VARIABLE) or DEFAULT_GB)
    except ValueError:
        raise DatasetError(f"{VARIABLE} must be a number, not {os.environ[VARIABLE]!r}") from None
    if size / 1e9 > limit:
        raise DatasetError(
            f"{what} would take {size / 1e9:.3g} GB in memory; "
            f"the limit is {limit:g} GB, and {VARIABLE} raises it"
        )
