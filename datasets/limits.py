"""The limit on the size of a dataset, checked before memory is spent on it."""

import os

from viewbench.datasets.dataset import DatasetError

VARIABLE = "VIEWBENCH_MAX_GB"
DEFAULT_GB = 4.0
BYTES_PER_CELL = 4  # float32


def check_size(cells: int, what: str) -> None:
    """Refuse `what` if its `cells` values would pass the limit as a dense array."""
    try:
        limit = float(os.environ.get(VARIABLE) or DEFAULT_GB)
    except ValueError:
        raise DatasetError(f"{VARIABLE} must be a number, not {os.environ[VARIABLE]!r}") from None
    needed = int(cells) * BYTES_PER_CELL / 1e9
    if needed > limit:
        raise DatasetError(
            f"{what} would take {needed:.3g} GB in memory ({cells:,} values); "
            f"the limit is {limit:g} GB, and {VARIABLE} raises it"
        )
