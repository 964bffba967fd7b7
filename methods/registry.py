"""Finding methods: in this package's folders, in installed entry points and in plugin files."""

import difflib
import hashlib
import importlib
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from inspect import getmodule
from pathlib import Path
from types import ModuleType

import cloudpickle

import viewbench.methods
from viewbench.methods.base import Method
from viewbench.methods.settings import MethodError, Range

ENTRY_POINTS = "viewbench.methods"
PLUGIN_PREFIX = "viewbench_plugin_"


class Registry(Mapping[str, type[Method]]):
    """Methods by name. A file that fails to load is listed in `broken` and hides no other method."""

    def __init__(self) -> None:
        self._methods: dict[str, type[Method]] = {}
        self.broken: list[str] = []
        for module in pkgutil.walk_packages(viewbench.methods.__path__, "viewbench.methods.", lambda _: None):
            self._try(module.name, partial(importlib.import_module, module.name))
        for entry in entry_points(group=ENTRY_POINTS):
            self._try(entry.name, entry.load)

    def add(self, method: type[Method]) -> None:
        name = vars(method).get("name")
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise MethodError(f"{method.__name__} needs a `name` of lower-case letters, digits and _")
        if name in ("all", "core"):
            raise MethodError(f"the name {name!r} stands for several methods")
        if self._methods.get(name, method) is not method:
            raise MethodError(f"the name {name!r} is taken by {self._methods[name].__module__}")
        for changes in (
            method.paper,
            *(row for table in method.ablations.values() for row in table.values()),
        ):
            method.resolve(changes)
        for each in method.declarations().values():  # now, rather than hours into a search
            for value in (*(each.search[:2] if isinstance(each.search, Range) else each.search), *each.sweep):
                each.parse(value)
        self._methods[name] = method

    def add_file(self, path: Path) -> list[type[Method]]:
        """Load a plugin, and return the methods that it defines."""
        if not path.is_file() or path.suffix != ".py":
            raise MethodError(f"plugin {path} is not a Python file")
        files = {each: Path(getattr(getmodule(each), "__file__", "")) for each in self.values()}
        if known := [each for each, file in files.items() if file.resolve() == path.resolve()]:
            return known  # it lies among the built-in methods, or was given twice
        return self._load(str(path), partial(_import_file, path))

    def _try(self, origin: str, load: Callable[[], object]) -> None:
        try:
            self._load(origin, load)
        except MethodError as error:
            self.broken.append(str(error))

    def _load(self, origin: str, load: Callable[[], object]) -> list[type[Method]]:
        try:
            loaded = load()
            methods = _methods_in(loaded) if isinstance(loaded, ModuleType) else [loaded]
            for method in methods:
                self.add(method)  # type: ignore[arg-type]
        except (Exception, SystemExit) as error:
            raise MethodError(f"plugin {origin} is broken: {_describe(error)}") from error
        return methods  # type: ignore[return-value]

    def find(self, name: str) -> type[Method]:
        if name.lower() in self:
            return self[name.lower()]
        nearest = difflib.get_close_matches(name.lower(), self, n=1, cutoff=0)[0]
        raise MethodError("; ".join([f"unknown method {name!r}", *self.broken, f"did you mean {nearest!r}?"]))

    def __getitem__(self, name: str) -> type[Method]:
        return self._methods[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)


def family(method: type[Method]) -> str:
    """The folder under `methods/` that holds it, or "own" for any other place."""
    if method.__module__ == "viewbench.auto":  # it needs the trainer, so it lives outside them
        return "ours"
    found = re.match(r"viewbench\.methods\.(\w+)\.", method.__module__)
    return found[1] if found else "own"


def is_plugin(method: type[Method]) -> bool:
    return family(method) == "own"


def _methods_in(module: ModuleType) -> list[type[Method]]:
    classes = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Method)]
    own = [each for each in classes if each.__module__ == module.__name__]
    named = [each for each in own if "name" in vars(each)]
    # Elsewhere a class without a name is a shared base. Alone in a plugin it is a slip, for `add` to report.
    return named or (own if module.__name__.startswith(PLUGIN_PREFIX) else [])


def _import_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    name = PLUGIN_PREFIX + hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    if name not in sys.modules:
        spec = spec_from_file_location(name, path.resolve())
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        try:
            # Not through the loader: its bytecode cache misses an edit of equal length within one second.
            exec(compile(source, path.resolve(), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)  # so that workers need no copy of the file
    return sys.modules[name]


def _describe(error: BaseException) -> str:
    if isinstance(error, MethodError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f"{type(error).__name__}: {error}" + (f" (line {frames[0].lineno})" if frames else "")
