"""The interface that the harness sees, and the base class of methods that fit themselves."""

import difflib
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from viewbench.methods.settings import Declaration, Dial, MethodError, Range, Setting, Settings
from viewbench.methods.tensors import Batch, Output, Task, TrainingSet


class Fidelity(StrEnum):
    """What an implementation rests on."""

    OFFICIAL_CODE = "official code"
    PAPER = "paper"
    RECONSTRUCTION = "reconstruction"
    OURS = "ours"


class Citation(NamedTuple):
    authors: str  # as BibTeX writes them: "Han and Zhang"
    title: str
    venue: str = ""
    year: int | None = None


class Method(nn.Module):
    """A classifier of multi-view rows. Subclass `Network`, `LateFusion` or `Solver`, and give it a `name`."""

    name: ClassVar[str]
    title: ClassVar[str] = ""  # in tables; the name if empty
    citation: ClassVar[Citation | None] = None
    fidelity: ClassVar[Fidelity] = Fidelity.OURS
    paper: ClassVar[Settings] = {}  # where the published recipe departs from the defaults
    ablations: ClassVar[Mapping[str, Mapping[str, Settings]]] = {}  # table -> row -> changed settings
    own_backbone: ClassVar[bool] = False  # it cannot take the shared encoder
    training_only: ClassVar[tuple[str, ...]] = ()  # attributes that prediction never reads
    folds: ClassVar[int] = 0  # how many validation splits of its training rows it needs

    scaling = Setting("standard", choices=("standard", "minmax", "none"))

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__()
        self.task = task
        resolved = self.resolve(settings)
        self.structure = self.structural(resolved)
        for name, value in resolved.items():
            if name not in self.structure:
                self.register_buffer(f"dial_{name}", torch.tensor(value), persistent=False)

    def __init_subclass__(cls) -> None:
        for name, value in vars(cls).items():
            hidden = getattr(super(cls, cls), name, None)
            if isinstance(hidden, Declaration) and not isinstance(value, Declaration):
                raise MethodError(f"{name} is a setting: write `{name} = {type(hidden).__name__}({value!r})`")

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(type(self), name, None), Declaration):
            raise MethodError(
                f"{name} is a setting of {type(self).__name__}; give the attribute another name"
            )
        super().__setattr__(name, value)

    def forward(self, batch: Batch) -> Output:
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def matrices(self) -> dict[str, Tensor]:
        """What the model has learned about the views, to be plotted; each (V, any)."""
        return {}

    def state(self) -> dict[str, Tensor]:
        """All that prediction needs."""
        return {name: tensor for name, tensor in self.state_dict().items() if self._serves_inference(name)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """The inverse of `state`. Buffers take the stored shapes, which may depend on the data."""
        for name, _ in list(self.named_buffers()):
            if name in state:
                owner, _, leaf = name.rpartition(".")
                setattr(self.get_submodule(owner), leaf, state[name])
        self.load_state_dict(self.state_dict() | dict(state))

    def count_parameters(self) -> tuple[int, int]:
        """How many learned numbers inference uses, and how many only training does."""
        sizes = {name: parameter.numel() for name, parameter in self.named_parameters()}
        used = sum(size for name, size in sizes.items() if self._serves_inference(name))
        return used, sum(sizes.values()) - used

    def _serves_inference(self, path: str) -> bool:
        return path.partition(".")[0] not in self.training_only

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        """Why the method cannot serve this task, if it cannot. Asked before anything is allocated."""
        return None

    @classmethod
    def trained_as(cls) -> type["Method"]:
        """The class that is fitted. Methods that name the same one are readouts of one fit."""
        return cls

    @classmethod
    def declarations(cls) -> dict[str, Declaration[Any]]:
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        return {name: member for name, member in members.items() if isinstance(member, Declaration)}

    @classmethod
    def resolve(cls, changes: Settings, protocol: str = "fair") -> dict[str, Any]:
        """Every setting's value: the default, then the protocol's, then `changes`."""
        declared = cls.declarations()
        given = {**(cls.paper if protocol == "paper" else {}), **changes}
        for name in given.keys() - declared.keys():
            nearest = difflib.get_close_matches(name, declared, n=1, cutoff=0)[0]
            raise MethodError(f"{cls.name} has no setting {name!r}; did you mean {nearest!r}?")
        return {name: each.parse(given.get(name, each.default)) for name, each in declared.items()}

    @classmethod
    def structural(cls, settings: Settings) -> dict[str, Any]:
        """The settings on which the models of a stack must agree."""
        return {
            name: settings[name] for name, each in cls.declarations().items() if not isinstance(each, Dial)
        }

    @classmethod
    def search_space(cls, settings: Settings) -> dict[str, Range | tuple[Any, ...]]:
        """What tuning may vary, starting from `settings`."""
        searches = {name: each.search for name, each in cls.declarations().items() if each.search}
        return {name: each if isinstance(each, Range) else tuple(each) for name, each in searches.items()}


class Solver(Method):
    """A method that fits itself, in closed form or by its own iteration.

    It keeps what it learns in buffers, which may be registered empty and replaced in `fit`.
    """

    own_backbone = True

    def fit(self, rows: TrainingSet) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define fit")

    def count_parameters(self) -> tuple[int, int]:
        return sum(tensor.numel() for tensor in self.state().values()), 0
