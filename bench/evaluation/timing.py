"""Inference time of one model, from raw rows on its device to log-probabilities, scaling included."""

import statistics
import time
from collections.abc import Callable, Sequence

import torch

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.training.model import Model

MOST_REPEATS = 40
ENOUGH_SECONDS = 0.01  # after three repeats, a measurement ends once it has taken this long


def time_inference(model: Model, views: Sequence[Matrix], rows: Indices) -> dict[str, float]:
    blocks, single = list(model.blocks(views, rows)), next(model.blocks(views, rows[:1]))

    def predict(batches: Sequence[Sequence[torch.Tensor]]) -> None:
        for batch in batches:
            model(batch)
        if model.device.type == "cuda":
            torch.cuda.synchronize(model.device)

    return {
        "inference_ms": _median_ms(lambda: predict(blocks)),
        "latency_ms": _median_ms(lambda: predict([single])),
    }


def _median_ms(action: Callable[[], None]) -> float:
    action()  # warms up
    seconds: list[float] = []
    while len(seconds) < 3 or (len(seconds) < MOST_REPEATS and sum(seconds) < ENOUGH_SECONDS):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)
