"""A folder is read in one format, so its data in any other must not go missing unnoticed."""

from collections.abc import Iterable
from pathlib import Path

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.names import canonical

TABLE_SUFFIXES = (".csv", ".tsv")
ARRAY_SUFFIXES = (".mat", ".npz")
DATA_SUFFIXES = (*TABLE_SUFFIXES, *ARRAY_SUFFIXES, ".npy", ".xlsx", ".xls", ".ods", ".parquet", ".gz")


def data_files(folder: Path) -> list[Path]:
    """The files that may hold a view or labels, without hidden and lock files."""
    paths = [*folder.glob("[!.~]*"), *folder.glob("[vV]iew*/[!.~]*")]
    return sorted(path for path in paths if path.suffix.lower() in DATA_SUFFIXES)


def refuse_unread(files: Iterable[Path], read: Iterable[Path], form: str) -> None:
    """Each of `files` must be among those that are read, or have been saved again as one of them."""
    stems = set(map(_stem, read))
    for path in files:
        if _stem(path) not in stems:
            raise DatasetError(
                f"{path.name} is not {form}, as the folder's other data is: save it so, move it, "
                "or, to leave out a view, use --views"
            )


def _stem(path: Path) -> str:
    return canonical(path.name.partition(".")[0])
