"""Faster stand-ins for some kernels of a recorded step. They give the same numbers, up to rounding.

PyTorch hands matrix products, `exp`, `log` and `tanh` to Intel's MKL, which leaves the AVX-512 units of AMD's
processors idle. oneDNN, which PyTorch also ships, and NumPy use them.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

aten = torch.ops.aten

UFUNCS = {aten.exp.default: "exp", aten.log.default: "log", aten.tanh.default: "tanh"}
# Below these, the dearer call costs more than the faster kernel saves.
LEAST_ELEMENTS = 2**14
LEAST_MULTIPLICATIONS, LEAST_SIDE = 2**21, 32


def fastest(op: Any, args: tuple[Any, ...], result: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """The call that best repeats `result = op(*args)`, with the same layout in memory."""
    if not (_is_cpu_float(result) and all(map(_is_cpu_float, args)) and mkl_is_slow()):
        return op, args
    if op is aten.bmm.default:
        _, rows, columns = result.shape
        if min(rows, columns) >= LEAST_SIDE and rows * columns * args[0].shape[2] >= LEAST_MULTIPLICATIONS:
            return onednn_bmm, args
    if op in UFUNCS and result.numel() >= LEAST_ELEMENTS and torch.get_num_threads() == 1:
        return numpy_ufunc, (UFUNCS[op], *args, result.stride())
    return op, args


@cache
def mkl_is_slow() -> bool:
    is_amd = torch.cpu.get_capabilities().get("cpu_name", "").startswith("AMD")
    return is_amd and torch.backends.cpu.get_cpu_capability() == "AVX512"


def onednn_bmm(left: Tensor, right: Tensor) -> Tensor:
    """(M, a, b) and (M, b, c) to (M, a, c)."""
    linear = torch.ops.mkldnn._linear_pointwise.default
    return torch.stack([linear(x, w, None, "none", [], "") for x, w in zip(left, right.mT, strict=True)])


def numpy_ufunc(name: str, x: Tensor, strides: tuple[int, ...]) -> Tensor:
    result = x.new_empty_strided(x.shape, strides)
    with np.errstate(all="ignore"):  # as PyTorch does
        getattr(np, name)(x.numpy(), out=result.numpy())
    return result


def _is_cpu_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_cpu and value.dtype == torch.float32
