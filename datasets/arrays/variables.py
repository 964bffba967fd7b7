"""The contents of an array file as a flat list of variables, whose shapes are known before their values."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.cells import as_text
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.limits import check_size
from viewbench.datasets.names import first_few

LISTED = 16  # variables in one message
BOOKKEEPING = "subject|patient|session|fold|batch|cluster"  # vectors that are neither labels nor views


@dataclass(frozen=True, eq=False)
class Variable:
    """One dense or sparse array."""

    name: str  # "X{2}" in a cell, "data.audio" in a struct or folder
    shape: tuple[int, ...]
    kind: str  # as NumPy's dtype.kind; "O" is an object that cannot be read
    load: Callable[[], Any]
    is_ignored: bool = False  # it is never read, but keeps its place among the views that a mask describes

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_numeric(self) -> bool:
        return self.kind in "biufc"

    @property
    def is_vector(self) -> bool:
        return self.size > 1 and self.size in self.shape

    @property
    def is_matrix(self) -> bool:
        return self.is_numeric and self.size > max(self.shape, default=1)

    def is_called(self, pattern: str) -> bool:
        """Whether the lower-case letters of the name's last part match: "truelabel" for s.True_Label{2}."""
        return re.fullmatch(pattern, re.sub("[^a-z]", "", self.name.rpartition(".")[2].lower())) is not None

    def read(self) -> Any:
        """The values, dense or sparse as they were stored."""
        check_size(self.size, self.name)
        with reading(self.name):
            return self.load()

    def dense(self) -> NDArray[Any]:
        values = self.read()
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values)

    def __str__(self) -> str:
        if self.kind == "O":
            return f"{self.name} (a MATLAB object: save it as numbers or with cellstr)"
        return f"{self.name} ({'x'.join(map(str, self.shape)) or 1}{' text' if self.kind in 'SU' else ''})"


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turn a parser's failure, which can be of any type, into a message."""
    try:
        yield
    except DatasetError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise DatasetError(f"{what} cannot be read; it is damaged or in another format ({cause})") from error


def describe(variables: Sequence[Variable]) -> str:
    return first_few(variables, LISTED) or "nothing"


def ambiguity(problem: str, variables: Sequence[Variable]) -> DatasetError:
    return DatasetError(
        f"{problem}. It holds {describe(variables)}. Name the views with --views and the labels with --label"
    )


def matching(variables: Sequence[Variable], name: str) -> list[Variable]:
    """What a user's name stands for: a variable (X2 will do for X{2}), or all of a cell, struct or folder."""
    wanted = name.removesuffix(".npy").replace("/", ".")
    within = re.compile(rf"(.*\.)?{re.escape(wanted)}([.{{].*)?", re.IGNORECASE)
    return (
        [variable for variable in variables if variable.name == wanted]
        or [variable for variable in variables if within.fullmatch(variable.name)]
        or [variable for variable in variables if within.fullmatch(re.sub("[{}]", "", variable.name))]
    )


def select(variables: Sequence[Variable], name: str) -> list[Variable]:
    """As `matching`, for a name that must be there."""
    if found := matching(variables, name):
        return found
    raise DatasetError(f"nothing in it is called {name!r}. It holds {describe(variables)}")


def ignoring(variables: Sequence[Variable], names: Sequence[str]) -> list[Variable]:
    """The variables, with those that `names` stand for marked as ignored."""
    ignored = {variable for name in names for variable in matching(variables, name)}
    return [replace(one, is_ignored=True) if one in ignored else one for one in variables]


def heeded(variables: Sequence[Variable]) -> list[Variable]:
    return [variable for variable in variables if not variable.is_ignored]


def listed_names(variables: Sequence[Variable], pattern: str, count: int) -> tuple[str, ...] | None:
    """The `count` distinct names in a text variable whose own name fits `pattern`."""
    for variable in variables:
        if variable.kind in "SU" and variable.size == count and variable.is_called(pattern):
            names = tuple(as_text(variable.dense().ravel()).tolist())
            if len(set(names) - {""}) == count:
                return names
    return None
