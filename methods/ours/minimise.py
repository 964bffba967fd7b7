"""Fitting a few numbers by likelihood."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor


def minimise(cost: Callable[[], Tensor], variables: Iterable[Tensor]) -> None:
    """Change `variables` in place, by L-BFGS. The cost should be of the order of one."""
    optimiser = torch.optim.LBFGS(variables, tolerance_change=1e-5, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = cost()
        value.backward()
        return value.detach()

    optimiser.step(evaluate)
