"""M networks of one structure, run as one."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from viewbench.methods import Batch, Network

MODULE_INTERNALS = vars(nn.Module()).keys()


class UnstackableError(Exception):
    """The method needs Python at every step, or holds state that a stack cannot see."""


class Stack:
    """Holds the parameters of all its networks in one matrix, of which each network's own become views.

    With `vectorised` off it holds a single network and calls it directly, so that any PyTorch code runs.
    """

    def __init__(self, networks: Sequence[Network], vectorised: bool) -> None:
        self.vectorised = vectorised
        self._first = _Applied(networks[0])
        if vectorised and len({plain_state(network) for network in networks}) > 1:
            raise UnstackableError(
                "it keeps values that differ between models outside parameters and buffers"
            )

        named = [
            dict(_Applied(each).named_parameters()) | dict(_Applied(each).named_buffers())
            for each in networks
        ]
        trained = [name for name, tensor in named[0].items() if tensor.requires_grad]
        self.flat = torch.stack(
            [torch.cat([own[name].detach().flatten() for name in trained]) for own in named]
        )
        blocks = dict(
            zip(trained, self.flat.split([named[0][name].numel() for name in trained], 1), strict=True)
        )
        self._state: dict[str, Tensor] = {}  # each (M, ...)
        for name, tensor in named[0].items():
            if any(own[name].shape != tensor.shape for own in named):
                raise UnstackableError(f"the shape of {name} differs between models")
            stacked = blocks[name] if name in blocks else torch.stack([own[name] for own in named])
            stacked = stacked.view(len(networks), *tensor.shape)
            for own, part in zip(named, stacked, strict=True):
                own[name].data = part
            self._state[name] = stacked.detach().requires_grad_(tensor.requires_grad)
        self._leaves = [(self._state if vectorised else named[0])[name] for name in trained]

    def map(
        self, function: Callable[[Network, Batch], tuple[Tensor, ...]], batch: Batch
    ) -> tuple[Tensor, ...]:
        """`function` of each network and its own batch. The results gain a leading axis M."""
        if not self.vectorised:
            own = Batch([x[0] for x in batch.views], *(field[0] for field in batch[1:]))
            return tuple(result[None] for result in self._first(function, own))

        def call(state: dict[str, Tensor], own: Batch) -> tuple[Tensor, ...]:
            after = dict(state)
            results = functional_call(self._first, after, (function, own))
            if replaced := [name for name in state if after[name] is not state[name]]:
                raise UnstackableError(f"it replaces {replaced[0]} instead of changing it in place")
            return results

        # All models draw the same noise, so none depends on how many others there are.
        return vmap(call, randomness="same")(self._state, batch)

    def gradient(self, losses: Tensor) -> Tensor:
        """Losses (M,) to the gradient of `flat`, (M, parameters)."""
        # Ones that owe nothing to `losses`, so that a recorded step need not compute their values.
        gradients = torch.autograd.grad(
            losses, self._leaves, self.flat.new_ones(len(losses)), materialize_grads=True
        )
        return torch.cat([each.reshape(len(self.flat), -1) for each in gradients], 1)


def plain_state(network: Network) -> str:
    """The attributes that are neither parameters nor buffers. A stack sees only its first network's."""
    described = []
    for module in network.modules():
        for name, value in vars(module).items():
            if name not in MODULE_INTERNALS:
                described.append((name, id(value) if isinstance(value, Tensor) else value))
    return repr(described)


class _Applied(nn.Module):
    """Lets `functional_call` run any function of a network, not only its `forward`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, function: Callable[[Network, Batch], Any], batch: Batch) -> Any:
        return function(self.network, batch)
