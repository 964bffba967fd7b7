"""Fitting several models of one method, whatever kind of method it is."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.methods import Method, Network, Settings, Solver, Task, TrainingSet
from viewbench.training.feed import Feed
from viewbench.training.loop import train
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
    task, device = shared[0].model.method.task, shared[0].model.device
    fits = list(shared)
    if method is not method.trained_as():
        fits = [
            replace(
                each,
                model=Model.restore(
                    method, each.model.method.task, order.settings, each.model.state(), device
                ),
            )
            for order, each in zip(orders, shared, strict=True)
        ]
    if not (issubclass(method, Network) and method.folds):
        return fits
    inner = [
        replace(each, rows=each.rows[each.folds[0][0]], labels=each.labels[each.folds[0][0]])
        for each in orders
    ]
    twins = fit_shared(method.trained_as(), views, task.classes, inner, device)
    for order, own, twin in zip(orders, fits, twins, strict=True):
        held_out = order.folds[0][1]
        *raw, labels = as_tensors(
            [*(view[order.rows[held_out]] for view in views), order.labels[held_out]], device
        )
        assert isinstance(own.model.method, Network)
        own.model.method.select(twin.model(raw), twin.model.batch(raw)._replace(labels=labels))
    return [replace(own, seconds=own.seconds + twin.seconds) for own, twin in zip(fits, twins, strict=True)]


def _fit_alike(
    method: type[Method], views: Sequence[Tensor], classes: int, orders: Sequence[Order]
) -> list[Fit]:
    fit_stack = partial(_fit_stack, method, views, classes)
    if issubclass(method, Solver):
        return [each for order in orders for each in fit_stack([order], vectorised=False)]
    try:
        return fit_stack(orders, vectorised=True)
    except UnstackableError as error:
        reason = str(error)
    singly = [each for order in orders for each in fit_stack([order], vectorised=False)]
    return [replace(each, unstacked_because=reason) for each in singly]


def _fit_stack(
    method: type[Method], views: Sequence[Tensor], classes: int, orders: Sequence[Order], vectorised: bool
) -> list[Fit]:
    started, device = time.perf_counter(), views[0].device
    task = Task(tuple(view.shape[1] for view in views), classes, len(orders[0].rows))
    rows, labels = as_tensors(
        [np.stack([each.rows for each in orders]), np.stack([each.labels for each in orders])], device
    )
    feed = Feed(views, rows, labels, orders[0].settings["scaling"])

    fits, training_sets = [], []
    for index, order in enumerate(orders):
        folds = [(torch.from_numpy(inner), torch.from_numpy(held_out)) for inner, held_out in order.folds]
        training_sets.append(TrainingSet(task.rows, partial(feed.take, index), folds))
        with seeded(order.seed, device):
            built = method(task, **{name: order.settings[name] for name in method.declarations()}).to(device)
            if isinstance(built, Solver):
                built.fit(training_sets[-1])
            elif isinstance(built, Network):
                with torch.no_grad():
                    built.prepare(training_sets[-1])
        fits.append(Fit(Model(built, feed.scalings[index])))

    if networks := [each.model.method for each in fits if isinstance(each.model.method, Network)]:
        curves = train(
            networks, [each.settings for each in orders], [each.seed for each in orders], feed, vectorised
        )
        for network, order, training_set, each, curve in zip(
            networks, orders, training_sets, fits, curves, strict=True
        ):
            with seeded(order.seed, device), torch.no_grad():
                network.eval().finish(training_set)
            each.arrays["curve"] = curve.cpu().numpy()

    for each in fits:
        each.model.method.eval()
        each.seconds = (time.perf_counter() - started) / len(fits)
    return fits
