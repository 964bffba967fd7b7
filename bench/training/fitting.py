"""Fitting several models of one method, whatever kind of method it is."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.methods import Batch, Method, Network, Settings, Solver, Task, TrainingSet
from viewbench.training.feed import Feed
from viewbench.training.loop import train
from viewbench.training.memory import models_that_fit
from viewbench.training.model import CPU, Arrays, Model, as_tensors
from viewbench.training.randomness import seeded
from viewbench.training.stack import UnstackableError


@dataclass(frozen=True, eq=False)
class Order:
    """One model to fit."""

    settings: Settings  # resolved
    seed: int
    rows: Indices  # (n,) of the dataset
    labels: Indices  # (n,)
    folds: Sequence[tuple[Indices, Indices]] = ()  # positions in `rows`, to fit and to validate on
    clusters: Indices | None = None  # (n,); see `TrainingSet`

    def on(self, positions: Indices) -> "Order":
        """The same model on a part of the rows."""
        clusters = None if self.clusters is None else self.clusters[positions]
        return Order(self.settings, self.seed, self.rows[positions], self.labels[positions], (), clusters)


@dataclass
class Fit:
    model: Model
    seconds: float = 0.0  # its share of the stack's time
    arrays: Arrays = field(default_factory=dict)  # the training curve
    unstacked_because: str = ""


def fit(
    method: type[Method],
    views: Sequence[Matrix],
    classes: int,
    orders: Sequence[Order],
    device: torch.device = CPU,
) -> list[Fit]:
    """Fit `method` once per order, stacking what can be stacked."""
    shared = fit_shared(method.trained_as(), views, classes, orders, device)
    return read_out(method, views, orders, shared)


def fit_shared(
    method: type[Method], views: Sequence[Matrix], classes: int, orders: Sequence[Order], device: torch.device
) -> list[Fit]:
    """The first half of `fit`: train the class that several methods may have in common."""
    tensors = as_tensors(views, device)
    alike = defaultdict(list)
    for order in orders:
        alike[len(order.rows), *method.structural(order.settings).values()].append(order)
    fits: dict[Order, Fit] = {}
    for group in alike.values():
        fits.update(zip(group, _fit_alike(method, tensors, classes, group), strict=True))
    return [fits[order] for order in orders]


def read_out(
    method: type[Method], views: Sequence[Matrix], orders: Sequence[Order], shared: Sequence[Fit]
) -> list[Fit]:
    """The second half of `fit`: make models of `method` from those of `method.trained_as()`."""
    fits = [
        replace(each, model=_as(method, order, each.model))
        for order, each in zip(orders, shared, strict=True)
    ]
    if not (issubclass(method, Network) and method.folds):
        return fits
    inner = [order.on(order.folds[0][0]) for order in orders]
    twins = fit_shared(
        method.trained_as(), views, fits[0].model.method.task.classes, inner, fits[0].model.device
    )
    for order, own, twin in zip(orders, fits, twins, strict=True):
        _select(own.model, twin.model, views, order)
        own.seconds += twin.seconds
    return fits


def _as(method: type[Method], order: Order, model: Model) -> Model:
    if type(model.method) is method:
        return model
    return Model.restore(method, model.method.task, order.settings, model.state(), model.device)


def _select(model: Model, twin: Model, views: Sequence[Matrix], order: Order) -> None:
    """Show the network how its twin predicts the rows that the twin was not trained on."""
    held_out = order.folds[0][1]
    *raw, labels = as_tensors(
        [*(view[order.rows[held_out]] for view in views), order.labels[held_out]], twin.device
    )
    assert isinstance(model.method, Network)
    model.method.select(twin(raw), twin.batch(raw)._replace(labels=labels))


def _fit_alike(
    method: type[Method], views: Sequence[Tensor], classes: int, orders: Sequence[Order]
) -> list[Fit]:
    task = Task(tuple(view.shape[1] for view in views), classes, len(orders[0].rows))
    fit_stack = partial(_fit_stack, method, views, task)
    if issubclass(method, Solver):
        return [each for order in orders for each in fit_stack([order], vectorised=False)]
    with seeded(0, CPU):
        size = models_that_fit(_built(method, task, orders[0]), views[0].device) if len(orders) > 1 else 1
    try:
        stacks = [orders[start : start + size] for start in range(0, len(orders), size)]
        return [each for stack in stacks for each in fit_stack(stack, vectorised=True)]
    except UnstackableError as error:
        reason = str(error)
    singly = [each for order in orders for each in fit_stack([order], vectorised=False)]
    return [replace(each, unstacked_because=reason) for each in singly]


def _fit_stack(
    method: type[Method], views: Sequence[Tensor], task: Task, orders: Sequence[Order], vectorised: bool
) -> list[Fit]:
    started, device = time.perf_counter(), views[0].device
    rows, labels = np.stack([each.rows for each in orders]), np.stack([each.labels for each in orders])
    feed = Feed(
        views,
        torch.from_numpy(rows).to(device),
        torch.from_numpy(labels).to(device),
        orders[0].settings["scaling"],
    )
    training_sets = [_training_set(order, partial(feed.take, index)) for index, order in enumerate(orders)]
    built = [_prepared(method, task, *each, device) for each in zip(orders, training_sets, strict=True)]
    arrays: list[Arrays] = [{} for _ in orders]

    if networks := [each for each in built if isinstance(each, Network)]:
        settings, seeds = [each.settings for each in orders], [each.seed for each in orders]
        curves = train(networks, settings, seeds, feed, vectorised)
        for network, seed, training_set in zip(networks, seeds, training_sets, strict=True):
            with seeded(seed, device), torch.no_grad():
                network.eval().finish(training_set)
        arrays = [{"curve": curve} for curve in curves.cpu().numpy()]

    seconds = (time.perf_counter() - started) / len(orders)
    models = [Model(each.eval(), scalings) for each, scalings in zip(built, feed.scalings, strict=True)]
    return [Fit(model, seconds, own) for model, own in zip(models, arrays, strict=True)]


def _training_set(order: Order, take: Callable[[Tensor], Batch]) -> TrainingSet:
    folds = [tuple(as_tensors(fold, CPU)) for fold in order.folds]
    clusters = None if order.clusters is None else torch.tensor(order.clusters)
    return TrainingSet(len(order.rows), take, folds, clusters)


def _prepared(
    method: type[Method], task: Task, order: Order, rows: TrainingSet, device: torch.device
) -> Method:
    """A solver fitted, or a network ready to train."""
    with seeded(order.seed, device):
        built = _built(method, task, order).to(device)
        if isinstance(built, Solver):
            built.fit(rows)
        elif isinstance(built, Network):
            with torch.no_grad():
                built.prepare(rows)
            built.train()
    return built


def _built(method: type[Method], task: Task, order: Order) -> Method:
    return method(task, **{name: order.settings[name] for name in method.declarations()})
