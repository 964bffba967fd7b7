"""The one training loop, for every method that learns by gradient."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from viewbench.methods import Batch, Network, Settings
from viewbench.methods.parts.losses import nll
from viewbench.training.adam import SCHEDULES, StackedAdam
from viewbench.training.feed import Feed
from viewbench.training.randomness import python_streams, seeded
from viewbench.training.stack import Stack, UnstackableError, plain_state
from viewbench.training.tracing import Step, record

CURVE_POINTS = 25
STEPS_WORTH_TRACING = 20  # recording a step costs about as much as replaying this many saves
NOISE_SEED = 0  # for dropout and the like; one stream for every stack, falling on each model's own rows


def train(
    networks: Sequence[Network],
    settings: Sequence[Settings],
    seeds: Sequence[int],
    feed: Feed,
    vectorised: bool,
) -> Tensor:
    """Train in place. Returns the curves (M, points, 3): epoch, and NLL and accuracy on its batches."""
    recipe, device = networks[0], feed.rows.device
    stack = Stack(networks, settings, vectorised)
    adam = StackedAdam(stack.parameters, settings)

    def step(positions: Tensor, clock: Tensor) -> Tensor:
        epoch, progress, rate_factor = clock
        batch = feed.batch(positions, epoch, progress)
        losses, scores = stack.map(_loss_and_scores, batch)
        adam.step(stack.gradients(losses), rate_factor)
        if type(recipe).after_step is not Network.after_step:
            with torch.no_grad():
                stack.map(_after_step, batch)
        return scores

    rows, epochs = feed.rows.shape[1], recipe.epochs
    sizes = batch_sizes(rows, recipe.batch_size)
    steps = {size: _Stepper(step, recipe, vectorised, sizes.count(size) * epochs) for size in sizes}
    clocks = _clocks(epochs, len(sizes), SCHEDULES[recipe.schedule]).to(device)
    shufflers = [np.random.default_rng(seed) for seed in seeds]
    reported = set(np.linspace(0, epochs - 1, CURVE_POINTS).round().astype(int).tolist())

    curve = []
    with seeded(NOISE_SEED, device), _flushed_denormals():
        for epoch in range(epochs):
            order = torch.from_numpy(np.stack([each.permutation(rows) for each in shufflers])).to(device)
            scores = [
                steps[positions.shape[1]](positions, clock, report=epoch in reported)
                for positions, clock in zip(order.split(sizes, 1), clocks[epoch], strict=True)
            ]
            if epoch in reported:
                means = torch.stack(scores).sum(0) / rows  # (M, 2)
                curve.append(torch.cat([torch.full_like(means[:, :1], epoch + 1), means], 1))
    return torch.stack(curve, 1)


def batch_sizes(rows: int, size: int) -> list[int]:
    """Full batches, then the rest. A single row left over joins the last batch: it has no variance."""
    full, rest = divmod(rows, size)
    if rest == 1 and full:
        return [size] * (full - 1) + [size + 1]
    return [size] * full + [rest] * (rest > 0)


class _Stepper:
    """The step for one batch size. The first call checks that it can be stacked, and records it."""

    def __init__(self, step: Step, network: Network, vectorised: bool, calls: int) -> None:
        self._step = self._silent_step = step
        self._network, self._checked, self._worth_tracing = (
            network,
            not vectorised,
            calls >= STEPS_WORTH_TRACING,
        )

    def __call__(self, positions: Tensor, clock: Tensor, report: bool) -> Tensor:
        if self._checked:
            return (self._step if report else self._silent_step)(positions, clock)
        before = plain_state(self._network), python_streams()
        try:
            if self._worth_tracing:
                scores, self._step, self._silent_step = record(self._step, positions, clock)
            else:
                scores = self._step(positions, clock)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            raise UnstackableError(str(error).partition("\n")[0]) from error
        if (plain_state(self._network), python_streams()) != before:
            raise UnstackableError("a step changes a Python attribute or draws from a Python random stream")
        self._checked = True
        return scores


def _loss_and_scores(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    batch = network.augment(batch)
    output = network(batch)
    log_probs = output.log_probs.detach()
    correct = (log_probs.argmax(-1) == batch.labels).to(log_probs.dtype)
    return network.loss(output, batch), torch.stack([nll(log_probs, batch.labels).sum(), correct.sum()])


def _after_step(network: Network, batch: Batch) -> tuple[()]:
    network.after_step(batch)
    return ()


def _clocks(epochs: int, steps: int, schedule: Callable[[float], float]) -> Tensor:
    """(epochs, steps, 3): the epoch, the progress and the learning rate's factor."""
    ticks = [divmod(tick, steps)[0] for tick in range(epochs * steps)]
    clocks = [(epoch, epoch / epochs, schedule(tick / len(ticks))) for tick, epoch in enumerate(ticks)]
    return torch.tensor(clocks).view(epochs, steps, 3)


@contextmanager
def _flushed_denormals() -> Iterator[None]:
    """Confident models make many numbers below 1e-38, on which processors are very slow."""
    was_flushing = not torch.tensor(1e-40) * 1 > 0  # PyTorch has no getter
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
