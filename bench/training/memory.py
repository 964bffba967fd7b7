"""How many models a stack can hold in the memory that is free."""

import psutil
import torch
from joblib import cpu_count

from viewbench.methods import Method

COPIES_OF_WEIGHTS = 6  # the weights, their gradient, Adam's two moments, and what stacking and recording hold
COPIES_OF_ACTIVATIONS = 60  # recording a step keeps every intermediate result alive
MOST_BYTES_ON_CPU = 2**29  # so far beyond its caches, a processor gains nothing from a larger stack


def models_that_fit(network: Method, device: torch.device) -> int:
    task, structure = network.task, network.structure
    weights = COPIES_OF_WEIGHTS * sum(each.numel() for each in network.parameters())
    buffers = 2 * sum(each.numel() for each in network.buffers())
    per_row = 3 * sum(task.widths) + COPIES_OF_ACTIVATIONS * task.views * (task.classes + structure["hidden"])
    needed = 4 * (weights + buffers + min(structure["batch_size"], task.rows) * per_row)
    return max(1, _free_bytes(device) // needed)


def _free_bytes(device: torch.device) -> int:
    """This worker's share: others may be sizing their stacks at the same moment."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    return min(MOST_BYTES_ON_CPU, psutil.virtual_memory().available // cpu_count())
