"""Adam for a stack, where each model has its own learning rate and weight decay."""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from viewbench.methods import Settings

SCHEDULES = {  # the rate's factor, from the share of the steps already taken
    "constant": lambda done: 1.0,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "steps": lambda done: 0.2 ** int(4 * done),
}


class StackedAdam:
    """Calls the fused kernel behind `torch.optim.Adam` once for each distinct rate and decay."""

    def __init__(self, parameters: Tensor, settings: Sequence[Settings]) -> None:
        """parameters: (M, P), updated in place."""
        self._kernel = torch._fused_adamw_ if settings[0]["optimizer"] == "adamw" else torch._fused_adam_
        self._clip_norm = settings[0]["clip_norm"]
        self._steps = parameters.new_zeros(())
        self._rows = [
            each.unbind() for each in (parameters, torch.zeros_like(parameters), torch.zeros_like(parameters))
        ]
        self._groups: dict[tuple[float, float], list[int]] = defaultdict(list)
        for model, own in enumerate(settings):
            self._groups[own["lr"], own["weight_decay"]].append(model)

    def step(self, gradient: Tensor, rate_factor: Tensor) -> None:
        """gradient: (M, P); rate_factor: ()."""
        if self._clip_norm:
            gradient = gradient * (self._clip_norm / (gradient.norm(dim=1, keepdim=True) + 1e-6)).clamp_max(1)
        self._steps += 1
        columns = (*self._rows, gradient.unbind())
        for (rate, decay), models in self._groups.items():
            parameters, first, second, gradients = ([rows[model] for model in models] for rows in columns)
            self._kernel(
                *(parameters, gradients, first, second, [], [self._steps] * len(models)),
                lr=rate_factor * rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
