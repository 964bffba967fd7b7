"""Recording a training step once, so that later steps skip autograd, vmap and the modules' Python.

A replay calls the same kernels, or their stand-ins from `kernels.py`, on the same memory. PyTorch's `make_fx`
makes such a graph too, but takes a second or two for it, which is longer than most stacks train.
"""

import copy
import operator
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from viewbench.training.kernels import fastest

Step = Callable[..., Any]

aten = torch.ops.aten


def record(step: Step, *inputs: Tensor) -> tuple[Tensor, Step, Step]:
    """Run `step`. Returns its result, a replay, and a faster replay that has only its side effects."""
    slots = [each.clone() for each in inputs]
    with _NoWayOut(), _Recorder() as recorder:
        result = step(*slots)
    recorder.graph.output(recorder.node_of(result))
    outside, effects = recorder.outside, copy.deepcopy(recorder.graph)
    effects.output_node().args = (None,)

    def replay_of(graph: fx.Graph) -> Step:
        graph.eliminate_dead_code()
        run: Step = partial(fx.GraphModule({}, graph).forward, *outside)
        if result.is_cuda and os.environ.get("VIEWBENCH_CUDA_GRAPHS") == "1":
            with torch.cuda.device(result.device):
                run = _captured(run)

        @torch.inference_mode()
        def replay(*arguments: Tensor) -> Any:
            for slot, argument in zip(slots, arguments, strict=True):
                slot.copy_(argument)
            return run()

        return replay

    return result, replay_of(recorder.graph), replay_of(effects)


@torch.no_grad()
def _captured(run: Step) -> Step:
    """`run` as one launch of a CUDA graph. Capturing executes nothing, so it takes no step."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = run()

    def launch() -> Tensor | None:
        graph.replay()
        return None if result is None else result.clone()  # the next launch overwrites it

    return launch


class _Recorder(TorchDispatchMode):
    """Knows a tensor by its memory and layout, so a whole chain of views costs a replay one call at most."""

    def __init__(self) -> None:
        super().__init__()
        self.graph = fx.Graph()
        self.outside: list[Tensor] = []  # memory that was there before the step: parameters, data, inputs
        self._makers: dict[torch.UntypedStorage, tuple[fx.Node, torch.dtype]] = {}
        self._nodes: dict[tuple[Any, ...], fx.Node] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # nothing here is compiled, and importing the compiler takes seconds

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _reads_values(op, args):
            raise RuntimeError(f"{op} lets the values of a tensor steer the step")
        if op is aten.lift_fresh.default:  # a literal, which each replay must get anew
            op = aten.clone.default
        result = op(*args, **kwargs or {})
        if op.is_view or op is aten._unsafe_view.default or torch.Tag.inplace_view in op.tags:
            return result
        kernel, args = fastest(op, args, result)
        node = self.graph.call_function(kernel, *tree_map_only(Tensor, self.node_of, (args, kwargs or {})))
        if isinstance(result, Tensor):
            self._made(result, node)
        elif isinstance(result, tuple | list):
            for position, part in enumerate(result):
                if isinstance(part, Tensor):
                    self._made(part, self.graph.call_function(operator.getitem, (node, position)))
        return result

    def _made(self, tensor: Tensor, node: fx.Node) -> None:
        if not node.is_impure(impure_random=False):  # an operation in place makes nothing new
            self._makers.setdefault(tensor.untyped_storage(), (node, tensor.dtype))
            self._nodes.setdefault(_identity(tensor), node)

    def node_of(self, tensor: Tensor) -> fx.Node:
        storage, dtype, *layout = identity = _identity(tensor)
        if identity not in self._nodes:
            if storage not in self._makers:
                self.outside.append(tensor)
                self._nodes[identity] = self.graph.placeholder(f"outside_{len(self.outside)}")
            elif self._makers[storage][1] == dtype:
                self._nodes[identity] = self.graph.call_function(
                    torch.as_strided, (self._makers[storage][0], *layout)
                )
            else:
                raise RuntimeError("the step reads one tensor's memory as another type")
        return self._nodes[identity]


class _NoWayOut(TorchFunctionMode):
    """These hand values to Python without an operation that the recorder would see."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in (Tensor.tolist, Tensor.numpy, Tensor.__array__):
            raise RuntimeError(f"{function.__name__} lets the values of a tensor steer the step")
        return function(*args, **kwargs or {})


def _identity(tensor: Tensor) -> tuple[Any, ...]:
    return (
        tensor.untyped_storage(),
        tensor.dtype,
        tuple(tensor.shape),
        tensor.stride(),
        tensor.storage_offset(),
    )


def _reads_values(op: Any, args: Any) -> bool:
    """Whether the operation hands a value to Python, or has a shape that follows values."""
    if op is aten.index.Tensor:
        return any(index.dtype == torch.bool for index in tree_leaves(args[1]) if index is not None)
    return torch.Tag.data_dependent_output in op.tags or torch.Tag.dynamic_output_shape in op.tags
