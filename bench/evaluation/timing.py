"""Inference time of one model, from raw rows on its device to log-probabilities, scaling included."""

import statistics
import time
from collections.abc import Sequence

import torch

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.training.model import Model

MOST_REPEATS = 40
ENOUGH_SECONDS = 0.01  # after three repeats, a measurement ends once it has taken this long
STEADY_SECONDS = 1.0  # a call that takes this long is not repeated


def time_inference(model: Model, views: Sequence[Matrix], rows: Indices) -> dict[str, float]:
    blocks, single = list(model.blocks(views, rows)), next(model.blocks(views, rows[:1]))

    def predict(batches: Sequence[Sequence[torch.Tensor]]) -> None:
        for batch in batches:
            model(batch)
        if model.device.type == "cuda":
            torch.cuda.synchronize(model.device)

    def median_ms(batches: Sequence[Sequence[torch.Tensor]]) -> float:
        predict(batches[:1])  # warms up
        seconds: list[float] = []
        while not _is_enough(seconds):
            started = time.perf_counter()
            predict(batches)
            seconds.append(time.perf_counter() - started)
        return 1000 * statistics.median(seconds)

    return {"inference_ms": median_ms(blocks), "latency_ms": median_ms([single])}


def _is_enough(seconds: Sequence[float]) -> bool:
    budget = ENOUGH_SECONDS if len(seconds) >= 3 else STEADY_SECONDS
    return len(seconds) >= MOST_REPEATS or sum(seconds) >= budget
