"""Short, stable names for values and for source code."""

import ast
import hashlib
import inspect
import json
import sys
import sysconfig
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def digest(*values: Any) -> str:
    """Of JSON values and arrays. The order of a dict's keys does not matter."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_of_array).encode()).hexdigest()[:24]


def _of_array(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


@cache
def source_digest(owner: Any) -> str:
    """Of the module that defines a class or function, and of all that it imports short of libraries.

    Comments, docstrings and layout are left out, so that only a change of code trains anything again.
    """
    if not _file_of(owner.__module__):
        return _of_interactive(owner)
    packages = {"viewbench", owner.__module__.partition(".")[0]}
    codes, pending = {}, [owner.__module__]
    while pending:
        module = pending.pop()
        path = _file_of(module)
        if module in codes or not path:
            continue
        if module.partition(".")[0] in packages or not (
            path.startswith(LIBRARY_FOLDERS) or "-packages" in path
        ):
            codes[module], imports = _read(module, path)
            pending += imports
    return digest(sorted(codes.values()))


def reread_sources() -> None:
    """Files may have been edited since this process last ran a benchmark."""
    source_digest.cache_clear()
    _read.cache_clear()
    file_checksum.cache_clear()


@cache
def file_checksum(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes().replace(b"\r", b""))


def _file_of(module: str) -> str | None:
    """Also of a module that is imported late, so that a digest does not depend on what has run."""
    path, parent = getattr(sys.modules.get(module), "__file__", None), module.rpartition(".")[0]
    if module not in sys.modules and (not parent or hasattr(sys.modules.get(parent), "__path__")):
        path = getattr(find_spec(module), "origin", None)
    return path if path and path.endswith(".py") else None


@cache
def _read(module: str, path: str) -> tuple[str, list[str]]:
    """The digest of a module's code, and the names that it imports."""
    tree, imports = ast.parse(Path(path).read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            levels = node.level - path.endswith("__init__.py")
            package = module.rsplit(".", levels)[0] if node.level else ""
            origin = ".".join(filter(None, [package, node.module]))
            imports += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return digest(ast.unparse(tree)), imports


def _of_interactive(owner: Any) -> str:
    """A notebook's class has no file, so its pickled code stands in. That may differ between kernels."""
    bases = [source_digest(base) for base in owner.__bases__] if inspect.isclass(owner) else []
    return digest(hashlib.sha256(cloudpickle.dumps(owner)).hexdigest(), bases)
