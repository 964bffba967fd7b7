"""Lengths for cosines. `torch.linalg.vector_norm` is slow when the rows are last in memory."""

from torch import Tensor


def inverse_length(x: Tensor) -> Tensor:
    """(..., width) to (..., 1). It is finite for a zero vector, and so is its gradient."""
    return ((x * x).sum(-1, keepdim=True) + 1e-16).rsqrt()


def unit(x: Tensor) -> Tensor:
    """Each vector of (..., width) at length one, or zero if it was zero."""
    return x * inverse_length(x)
