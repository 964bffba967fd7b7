"""Random streams that make a model independent of whatever else the process trains."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# ruff: noqa: NPY002  (a user's method may draw from NumPy's global stream)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed every global stream for the block, and hand the caller's streams back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index or 0].manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def python_streams() -> object:
    """A value that changes whenever something draws from a stream other than PyTorch's."""
    _, words, *position = np.random.get_state()
    return random.getstate(), bytes(words), position  # type: ignore[arg-type]
