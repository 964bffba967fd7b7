"""NumPy files: an .npz archive, or a folder of .npy."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from viewbench.datasets.arrays.variables import Variable, reading
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.names import natural_order

PICKLE = "loading a pickle can run any code, so it is refused; save plain arrays with numpy.savez"


def npy_files(folder: Path) -> list[Path]:
    """The .npy files in a folder and in its sub-folders, such as `view`, without hidden ones."""
    files = [*folder.glob("[!.]*.[nN][pP][yY]"), *folder.glob("[!.]*/[!.]*.[nN][pP][yY]")]
    return sorted(files, key=lambda file: natural_order(str(file)))


def read_npy_folder(folder: Path) -> list[Variable]:
    """Each file is memory-mapped, so a float32 view is never copied and processes share it."""
    variables = []
    for path in npy_files(folder):
        name = ".".join(path.relative_to(folder).with_suffix("").parts)
        with reading(path.name), path.open("rb") as file:
            variables.append(_variable(name, file, partial(np.load, path, mmap_mode="c")))
    return variables


def read_npz(path: Path) -> list[Variable]:
    def load(member: str) -> Any:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            return npy.read_array(file)

    variables = []
    with reading("the file"), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                name = member.removesuffix(".npy").replace("/", ".")
                variables.append(_variable(name, file, partial(load, member)))
    return variables


def _variable(name: str, file: IO[bytes], load: Callable[[], Any]) -> Variable:
    is_first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise DatasetError(f"{name} holds pickled Python objects, and {PICKLE} (text with dtype=str)")
    return Variable(name, shape, dtype.kind, load)
