"""Adam for a stack, where each model has its own learning rate and weight decay."""

import math
from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor

from viewbench.methods import Settings

SCHEDULES = {  # the rate's factor, from the share of the steps already taken
    "constant": lambda done: 1.0,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "steps": lambda done: 0.2 ** int(4 * done),
}


class StackedAdam:
    """The fused kernel behind `torch.optim.Adam`, called for each run of models with one rate and decay."""

    def __init__(self, parameters: Sequence[Tensor], settings: Sequence[Settings]) -> None:
        """parameters: each (M, ...), updated in place."""
        self._kernel = torch._fused_adamw_ if settings[0]["optimizer"] == "adamw" else torch._fused_adam_
        self._clip_norm = settings[0]["clip_norm"]
        self._steps = parameters[0].new_zeros(())
        self._parameters = parameters
        self._moments = [[torch.zeros_like(each) for each in parameters] for _ in ("first", "second")]
        runs = groupby(settings, lambda own: (own["lr"], own["weight_decay"]))
        self._runs = [(len(list(models)), rate, decay) for (rate, decay), models in runs]

    def step(self, gradients: Sequence[Tensor], rate_factor: Tensor) -> None:
        if self._clip_norm:
            gradients = _clipped(gradients, self._clip_norm)
        self._steps += 1
        start = 0
        for count, rate, decay in self._runs:
            lists = self._parameters, gradients, *self._moments
            parameters, own, first, second = (
                [each[start : start + count] for each in tensors] for tensors in lists
            )
            self._kernel(
                *(parameters, own, first, second, [], [self._steps] * len(parameters)),
                lr=rate_factor * rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
            start += count


def _clipped(gradients: Sequence[Tensor], most: float) -> list[Tensor]:
    """Each model's gradient, scaled down to a norm of `most` if it is longer."""
    rows = [each.view(len(each), -1) for each in gradients]
    norm = torch.stack([each.norm(dim=1) for each in rows]).norm(dim=0)
    scale = (most / (norm + 1e-6)).clamp_max(1)[:, None]
    return [(each * scale).view_as(gradient) for each, gradient in zip(rows, gradients, strict=True)]
