"""Typed settings, declared as class attributes of a method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from torch import Tensor

Protocol = Literal["fair", "paper"]
PROTOCOLS = get_args(Protocol)
Value = bool | int | float | str
Settings = Mapping[str, Any]
T = TypeVar("T", bool, int, float, str)


class MethodError(ValueError):
    """A method, plugin or setting that cannot be used. The message names the cause."""


class Range(NamedTuple):
    """An interval to search, ends included."""

    low: float
    high: float
    log: bool = False


@dataclass
class Declaration(Generic[T]):
    """A setting's default, which also fixes its type, and the values that it may take."""

    default: T
    _: KW_ONLY
    choices: Sequence[T] = ()
    low: float = 0
    high: float = math.inf
    search: Range | Sequence[T] = ()  # what tuning tries
    sweep: Sequence[T] = ()  # the points of its sensitivity curve
    name: str = field(init=False, default="")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def parse(self, given: Value) -> T:
        """`given`, which may be text from a command line, as a valid value of this setting."""
        kind, text = type(self.default), str(given)
        try:
            value: Any = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise MethodError(f"{self.name} must be {wanted}, not {text!r}") from None
        if self.choices and value not in self.choices:
            raise MethodError(f"{self.name} must be one of {', '.join(map(str, self.choices))}, not {text!r}")
        if kind is not str and not (math.isfinite(value) and self.low <= value <= self.high):
            bounds = f"at least {self.low:g}" if self.high == math.inf else f"{self.low:g} to {self.high:g}"
            raise MethodError(f"{self.name} must be {bounds}, not {text}")
        return value


class Setting(Declaration[T]):
    """A plain Python value that may shape the network or steer an `if`.

    Models are stacked only with others that agree on it.
    """

    def __get__(self, method: Any, owner: type) -> T:
        return self if method is None else method.structure[self.name]  # type: ignore[return-value]


@dataclass
class Dial(Declaration[float]):
    """A real number that the method reads as a tensor, so that every model of a stack can have its own."""

    def __post_init__(self) -> None:
        self.default = float(self.default)

    def __get__(self, method: Any, owner: type) -> Tensor:
        return self if method is None else getattr(method, f"dial_{self.name}")  # type: ignore[return-value]
