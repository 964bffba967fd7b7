"""M networks of one structure, run as one."""

from collections.abc import Callable, Sequence
from numbers import Number
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.utils._pytree import tree_flatten

from viewbench.methods import Batch, Network, Settings

MODULE_INTERNALS = vars(nn.Module()).keys()
PLAIN = (
    NoneType,
    Number,
    str,
    range,
    slice,
    type,
    torch.dtype,
    FunctionType,
    BuiltinFunctionType,
)  # `repr` tells all


class UnstackableError(Exception):
    """The method needs Python at every step, or holds state that a stack cannot see."""


class Stack:
    """Holds each parameter and buffer as one tensor (M, ...), of which the networks' own become views.

    With `vectorised` off it holds a single network and calls it directly, so that any PyTorch code runs.
    """

    def __init__(self, networks: Sequence[Network], settings: Sequence[Settings], vectorised: bool) -> None:
        if vectorised and len({plain_state(network) for network in networks}) > 1:
            raise UnstackableError(
                "it keeps values that differ between models outside parameters and buffers"
            )
        self._vectorised, self._first = vectorised, _Applied(networks[0])
        self._state: dict[str, Tensor] = {}
        self.parameters: list[Tensor] = []  # for the optimiser to change in place
        self._leaves: list[Tensor] = []  # the same, as autograd knows them

        shared = {name for name in settings[0] if len({own[name] for own in settings}) == 1}
        named = [
            dict(each.named_parameters()) | dict(each.named_buffers()) for each in map(_Applied, networks)
        ]
        for name, first in named[0].items():
            own = [each[name] for each in named]
            if any(tensor.shape != first.shape for tensor in own):
                raise UnstackableError(f"the shape of {name} differs between models")
            if name.removeprefix("network.dial_") in shared:
                continue  # what follows from a dial that all share, such as a dropout mask, is computed once
            stacked = torch.stack(own).detach()
            for tensor, part in zip(own, stacked, strict=True):
                tensor.data = part
            self._state[name] = stacked.detach().requires_grad_(first.requires_grad)
            if first.requires_grad:
                self.parameters.append(stacked)
                self._leaves.append(self._state[name] if vectorised else first)

    def map(
        self, function: Callable[[Network, Batch], tuple[Tensor, ...]], batch: Batch
    ) -> tuple[Tensor, ...]:
        """`function` of each network and its own batch. The results gain a leading axis M."""
        if not self._vectorised:
            own = Batch([x[0] for x in batch.views], *(field[0] for field in batch[1:]))
            results = self._first(function, own)
            for leaf, stacked in zip(self._leaves, self.parameters, strict=True):
                if leaf.data_ptr() != stacked.data_ptr():  # `parameter.data = ...` has cut it loose
                    leaf.data = stacked[0].copy_(leaf.detach())
            return tuple(result[None] for result in results)

        def call(state: dict[str, Tensor], own: Batch) -> tuple[Tensor, ...]:
            after = dict(state)
            results = functional_call(self._first, after, (function, own))
            if replaced := [name for name in state if after[name] is not state[name]]:
                raise UnstackableError(f"it replaces {replaced[0]} instead of changing it in place")
            return results

        # All models draw the same noise, so none depends on how many others there are.
        return vmap(call, randomness="same")(self._state, batch)

    def gradients(self, losses: Tensor) -> list[Tensor]:
        """Of losses (M,), laid out as `parameters` are."""
        # Ones that owe nothing to `losses`, so that a recorded step need not compute their values.
        ones = torch.ones(len(losses), dtype=losses.dtype, device=losses.device)
        gradients = torch.autograd.grad(losses, self._leaves, ones, materialize_grads=True)
        return [each.contiguous().view_as(own) for each, own in zip(gradients, self.parameters, strict=True)]


def plain_state(network: Network) -> str:
    """The attributes that are neither parameters nor buffers. A stack sees only its first network's."""
    described: list[object] = [name for name, _ in network.named_buffers()]
    for module in network.modules():
        for name in vars(module).keys() - MODULE_INTERNALS:
            leaves, layout = tree_flatten(vars(module)[name])
            if not all(isinstance(leaf, PLAIN) for leaf in leaves):
                raise UnstackableError(f"it keeps {name} outside parameters and buffers")
            described.append((name, layout, leaves))
    return repr(sorted(map(repr, described)))


class _Applied(nn.Module):
    """Lets `functional_call` run any function of a network, not only its `forward`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, function: Callable[[Network, Batch], Any], batch: Batch) -> Any:
        return function(self.network, batch)
