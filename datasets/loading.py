"""A catalogue name or a path in, a dataset out."""

import difflib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from viewbench.datasets.arrays.npy import PICKLE, npy_files
from viewbench.datasets.arrays.reader import read_arrays
from viewbench.datasets.arrays.unlabelled import read_unlabelled_arrays
from viewbench.datasets.catalogue import CATALOGUE, Entry
from viewbench.datasets.dataset import Dataset, DatasetError
from viewbench.datasets.embedded import EMBEDDED
from viewbench.datasets.folders import ARRAY_SUFFIXES, TABLE_SUFFIXES
from viewbench.datasets.names import match_names
from viewbench.datasets.roles import Roles
from viewbench.datasets.schema import NewRows, Schema

PICKLE_SUFFIXES = (".pkl", ".pickle", ".p", ".pt", ".pth", ".joblib")
DETECT = Roles()


def load_dataset(source: str | PathLike[str], roles: Roles = DETECT) -> Dataset:
    """A catalogue dataset by its name, or the file or folder at a path (`./pie` is a path, `pie` a name).

    Of the roles, only `views` applies to a catalogue dataset: it keeps the views that it names.
    """
    if isinstance(source, str) and source in CATALOGUE:
        dataset = _load_entry(CATALOGUE[source])
        return _with_views(dataset, {name: name for name in roles.views}) if roles.views else dataset
    return _read(_existing(source), roles)


def load_unlabelled(source: str | PathLike[str], schema: Schema) -> NewRows:
    """The rows of any source that `load_dataset` takes, as a saved model's views. Labels are optional."""
    if isinstance(source, str) and source in CATALOGUE:
        dataset = load_dataset(source, Roles(views=tuple(schema.widths)))
        views, ids = schema.align(dataset.views), dataset.ids
    elif _holds_arrays(path := _existing(source), schema.widths):
        views, ids = read_unlabelled_arrays(path, schema)
    else:
        from viewbench.datasets.tables import read_unlabelled_tables

        return read_unlabelled_tables(path, schema)
    numbers = np.arange(len(next(iter(views.values())))) + 1
    return NewRows(numbers.astype(str) if ids is None else ids, views)


def _existing(source: str | PathLike[str]) -> Path:
    path = Path(source)
    with suppress(RuntimeError):  # an unknown ~user stays as it is, as in a shell
        path = path.expanduser()
    try:
        if source and path.exists():
            return path
    except OSError as error:
        raise DatasetError(f"{str(path)!r} cannot be read: {error.strerror}") from error
    if isinstance(source, str) and source == path.stem:
        nearest = difflib.get_close_matches(source.lower(), CATALOGUE, n=1, cutoff=0)[0]
        raise DatasetError(f"no dataset or folder is called {source!r}; the nearest dataset is {nearest!r}")
    raise DatasetError(f"there is no file or folder {str(path)!r}")


def _holds_arrays(path: Path, views: Collection[str] = ()) -> bool:
    """Whether `path` is for the array readers. In a folder that has tables too, the wanted views decide."""
    if path.is_dir():
        arrays = npy_files(path)
        tables = [file for file in path.glob("[!.~]*") if file.suffix.lower() in TABLE_SUFFIXES]
        in_arrays, in_tables = (
            len(match_names(views, (f.stem for f in files))) for files in (arrays, tables)
        )
        if in_arrays != in_tables:
            return in_arrays > in_tables
        return any(file.parent == path for file in arrays) if tables else bool(arrays)
    suffix = path.suffix.lower()
    if suffix in PICKLE_SUFFIXES:
        raise DatasetError(f"{path.name}: {PICKLE}")
    if suffix == ".npy":
        raise DatasetError(f"{path.name} is a single array; give the folder that holds the views and labels")
    return suffix in ARRAY_SUFFIXES


def _read(path: Path, roles: Roles) -> Dataset:
    if _holds_arrays(path, roles.with_settings_of(path).views):
        return read_arrays(path, roles)
    from viewbench.datasets.tables import read_tables

    return read_tables(path, roles)


def _load_entry(entry: Entry) -> Dataset:
    if entry.name in EMBEDDED:
        return replace(EMBEDDED[entry.name](), name=entry.name)
    path = entry.fetch()
    is_npy = path.is_dir() and _holds_arrays(path)  # then the views' names are those of its files
    dataset = _read(path, Roles(views=entry.views if is_npy else ()))
    _check_shape(dataset, entry, path)
    names = dict(zip(dataset.views, entry.views or dataset.views, strict=True))
    return replace(_with_views(dataset, names), name=entry.name)


def _check_shape(dataset: Dataset, entry: Entry, path: Path) -> None:
    """Different data circulates under the same file names. Views that we name must also be in order."""
    found, listed = (widths if entry.views else sorted(widths) for widths in (dataset.widths, entry.widths))
    widths_fit = len(found) == len(listed) and all(b in (a, 0) for a, b in zip(found, listed, strict=True))
    if not widths_fit or (len(dataset), len(dataset.classes)) != (entry.rows, entry.classes):
        raise DatasetError(
            f"{path} is not the catalogue's {entry.name}: it has {len(dataset)} rows, {len(dataset.classes)} "
            f"classes and widths {dataset.widths}, not {entry.rows}, {entry.classes} and {entry.widths}; "
            "give its path to use it as it is"
        )


def _with_views(dataset: Dataset, names: dict[str, str]) -> Dataset:
    """The dataset with only the views in `names`, each under the new name that it maps to."""
    if unknown := [name for name in names if name not in dataset.views]:
        raise DatasetError(f"{dataset.name} has no view {unknown[0]!r}; it has {', '.join(dataset.views)}")

    def renamed(by_view: dict[str, Any]) -> dict[str, Any]:
        return {new: by_view[old] for old, new in names.items() if old in by_view}

    return replace(
        dataset,
        views=renamed(dataset.views),
        columns=renamed(dataset.columns),
        sources=renamed(dataset.sources),
    )
