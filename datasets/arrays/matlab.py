"""MATLAB files: v7.3, which is HDF5, and the earlier versions."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
from scipy import io, sparse

from viewbench.datasets.arrays.variables import Variable, reading
from viewbench.datasets.limits import BYTES_PER_CELL, check_size
from viewbench.datasets.names import natural_order

Node: TypeAlias = "Variable | list[Node] | dict[str, Node]"  # an array, a cell or a struct

MOST_VIEWS = 50  # a longer cell of equal shapes holds rows, not views
OBJECT = Variable("", (), "O", tuple)  # string, categorical, table, function handle and the like


def read_matlab(path: Path) -> list[Variable]:
    """The file's arrays, taken out of their cells and structs."""
    with reading("the file"):
        if h5py.is_hdf5(path):
            root = _from_hdf5(h5py.File(path))  # it closes when its last variable is dropped
        else:
            check_size(_unpacked_bytes(path) // BYTES_PER_CELL, "the file")
            contents = io.loadmat(path, appendmat=False, spmatrix=False)
            root = {name: _from_scipy(value) for name, value in contents.items() if not name.startswith("__")}
        return list(_flatten("", root))


def _flatten(name: str, node: Node) -> Iterator[Variable]:
    if isinstance(node, Variable):
        yield Variable(name, node.shape, node.kind, node.load)
    elif isinstance(node, dict):
        for field, child in node.items():
            yield from _flatten(f"{name}.{field}" if name else field, child)
    elif stacked := _stack(name, node):
        yield stacked
    else:
        for number, child in enumerate(node, 1):
            yield from _flatten(f"{name}{{{number}}}", child)


def _stack(name: str, cell: list[Node]) -> Variable | None:
    """A cell with one word, number or array for each row, as one array."""
    rows = [row for row in cell if isinstance(row, Variable) and row.kind != "O"]
    if len(rows) < len(cell) or len({row.shape for row in rows}) != 1:
        return None
    if rows[0].size != 1 and len(rows) <= MOST_VIEWS:
        return None
    shape = (len(rows), *(length for length in rows[0].shape if length != 1))
    return Variable(name, shape, rows[0].kind, lambda: np.reshape([row.dense() for row in rows], shape))


def _unpacked_bytes(path: Path) -> int:
    """What a v5 to v7 file expands to, from the size that each variable declares in its first bytes."""
    header_bytes, compressed, total = 128, 15, 0
    with path.open("rb") as file:
        if io.matlab.matfile_version(file)[0] == 0:  # v4 has no compression
            return path.stat().st_size
        tag = struct.Struct("<II" if file.read(header_bytes).endswith(b"IM") else ">II")
        while len(head := file.read(tag.size)) == tag.size:
            kind, length = tag.unpack(head)
            end = file.tell() + length
            if kind == compressed:
                _, length = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))
            total += length
            file.seek(end)
    return total


def _from_scipy(value: Any) -> Node:
    if sparse.issparse(value):
        value = value.tocoo()  # which checks the indices
    elif type(value) is not np.ndarray:
        return OBJECT
    elif value.dtype.names:
        return {
            field: _from_scipy(value[field].item() if value.size == 1 else value[field])
            for field in value.dtype.names
        }
    elif value.dtype == object:
        return [_from_scipy(item) for item in value.ravel(order="F")]
    return Variable("", value.shape, value.dtype.kind, lambda: value)


def _from_hdf5(node: Any) -> Node:
    """HDF5 lists MATLAB's axes in reverse, and keeps the contents of cells under "#refs#"."""
    if "MATLAB_object_decode" in node.attrs:
        return OBJECT
    if "MATLAB_sparse" in node.attrs:
        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return Variable("", shape, "f", lambda: _sparse(node, shape))
    if isinstance(node, h5py.Group):
        return {name: _from_hdf5(node[name]) for name in sorted(node, key=natural_order) if name[0] != "#"}
    if node.attrs.get("MATLAB_empty"):
        return Variable("", (0, 0), "f", lambda: np.empty((0, 0)))
    if h5py.check_ref_dtype(node.dtype):
        check_size(node.size, node.name)
        return [_from_hdf5(node.file[reference]) for reference in node[()].ravel()]
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        check_size(node.size, node.name)
        lines = np.array([line.astype("<u2").tobytes().decode("utf-16-le") for line in node[()].T])
        return Variable("", lines.shape, "U", lambda: lines)
    kind = "c" if node.dtype.names else node.dtype.kind
    return Variable("", node.shape[::-1], kind, lambda: node[()].T)


def _sparse(node: Any, shape: tuple[int, int]) -> Any:
    values, rows, starts = (np.asarray(node.get(part, [])) for part in ("data", "ir", "jc"))
    return sparse.csc_array((values, rows.astype(np.int64), starts.astype(np.int64)), shape).tocoo()
