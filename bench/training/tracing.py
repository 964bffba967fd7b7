"""Recording a training step once, so that later steps skip autograd, vmap and the modules' Python.

A replayed step calls the same kernels on the same memory as the recorded one, so the numbers do not change.
"""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx

Step = Callable[..., Any]


def record(step: Step, *inputs: Tensor) -> tuple[Any, Step, Step]:
    """Run `step`. Returns its result, a replay, and a faster replay that keeps only its side effects."""
    from torch.fx.experimental.proxy_tensor import make_fx

    results = []

    def observed(*arguments: Tensor) -> Any:
        results.append(step(*arguments))
        return results[0]

    module = make_fx(observed)(*inputs)
    _skip_idle_views(module.graph)
    effects = copy.deepcopy(module.graph)
    effects.output_node().args = (None,)
    return results[0], _runnable(module, module.graph), _runnable(module, effects)


def _runnable(module: fx.GraphModule, graph: fx.Graph) -> Step:
    pruned = fx.GraphModule(module, graph)
    pruned.graph.eliminate_dead_code()
    pruned.recompile()
    return torch.no_grad()(pruned.forward)


def _skip_idle_views(graph: fx.Graph) -> None:
    """vmap and autograd emit chains of views that end where they began. Read the origin instead."""
    seen: dict[tuple[Any, ...], fx.Node] = {}
    origin: dict[fx.Node, fx.Node] = {}
    for node in graph.nodes:
        value = node.meta.get("val")
        if not isinstance(value, Tensor):
            continue
        is_view = getattr(node.target, "is_view", False) or node.target is torch.ops.aten._unsafe_view.default
        origin[node] = origin.get(node.args[0], node.args[0]) if is_view else node
        layout = (origin[node], value.dtype, value.shape, value.stride(), value.storage_offset())
        if (earlier := seen.setdefault(layout, node)) is not node:
            node.replace_all_uses_with(earlier)
