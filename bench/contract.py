"""The contract that every method passes. Each clause fits it on synthetic data and raises if it is broken."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.splits import outer_splits
from viewbench.evaluation.scoring import finite
from viewbench.methods import Dial, Method, Network, Range, Settings, Task
from viewbench.planning.jobs import Partition
from viewbench.training.fitting import Fit, fit
from viewbench.training.model import Model, as_tensors

Clause = Callable[[type[Method]], None]

BRIEF = {"epochs": 2, "batch_size": 32}  # six steps or so, for the clauses that are not about learning
ROUNDING = 1e-4


class BreachError(Exception):
    pass


def violation(method: type[Method], clause: Clause) -> str:
    """How the method breaks the clause, or "" if it keeps it."""
    try:
        clause(method)
    except BreachError as breach:
        return str(breach)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def stacking_advice(method: type[Method]) -> str:
    """Why the method cannot be stacked, if it cannot. That costs speed, and breaks nothing."""
    reason = _fit(method, toy(), BRIEF | {"epochs": 20})[0].unstacked_because
    return reason and f"Its models are trained one at a time, which is slower: {reason}"


def toy(views: int = 3, classes: int = 3, rows: int = 120, missing: float = 0) -> Dataset:
    """Gaussian clusters, in views of different widths and units."""
    rng, labels = np.random.default_rng(0), np.arange(rows) % classes
    absent = rng.random((views, rows)) < missing
    absent[rng.integers(views, size=rows), np.arange(rows)] = False
    arrays = []
    for view in range(views):
        centres = 2 * rng.normal(size=(classes, 5 + view))
        arrays.append(10.0 ** (view % 3 - 1) * (centres[labels] + rng.normal(size=(rows, 5 + view)) + view))
        arrays[-1][absent[view]] = np.nan
    return Dataset.from_arrays(arrays, labels)


def learns(method: type[Method]) -> None:
    """Learns a toy task."""
    _require_accuracy(method, toy(), 0.85)


def copes_with_missing_views(method: type[Method]) -> None:
    """Learns and predicts with missing views."""
    _require_accuracy(method, toy(missing=0.3), 0.7)
    _probs(_fit(method, toy(), BRIEF)[0].model, toy(missing=0.6))


def takes_any_views_and_classes(method: type[Method]) -> None:
    """Takes 1, 2, 3 and 6 views, and 2 and 100 classes, or declines them."""
    for data in (toy(views=1), toy(views=2, classes=2), toy(views=6), toy(classes=100, rows=400)):
        task = Task(data.widths, len(data.classes), len(_partition(data, 0).train))
        if not method.declines(task, method.resolve({})):
            _probs(_fit(method, data, BRIEF | {"epochs": 1})[0].model, data)


def runs_its_published_recipe(method: type[Method]) -> None:
    """Runs under the `paper` protocol, and in each of its ablations."""
    data, variants = toy(missing=0.1), [row for table in method.ablations.values() for row in table.values()]
    for changes in [method.paper, *variants]:
        _probs(_fit(method, data, {**changes, **BRIEF, "epochs": 1})[0].model, data)


def has_gradients(method: type[Method]) -> None:
    """Has finite gradients that reach all its parameters."""
    if not issubclass(method, Network):
        return
    data = toy(missing=0.1)
    model, train = _fit(method.trained_as(), data, BRIEF)[0].model, _partition(data, 0).train
    network = model.method.train()
    assert isinstance(network, Network)
    *views, labels = as_tensors(
        [*(view[train] for view in data.views.values()), data.labels[train]], model.device
    )
    late: dict[str, Any] = {"epoch": torch.tensor(50.0), "progress": torch.tensor(0.5)}  # past any warm-up
    batch = network.augment(model.batch(views)._replace(labels=labels, rows=torch.arange(len(train)), **late))
    network.loss(network(batch), batch).backward()
    for name, parameter in network.named_parameters():
        if parameter.requires_grad and (parameter.grad is None or not parameter.grad.any()):
            raise BreachError(f"No gradient reaches {name}.")
        if parameter.grad is not None and not parameter.grad.isfinite().all():
            raise BreachError(f"The gradient of {name} is not finite.")


def is_repeatable(method: type[Method]) -> None:
    """Gives the same result for the same seed."""
    data = toy()
    first, second = (_probs(_fit(method, data, BRIEF)[0].model, data) for _ in range(2))
    _require_close(first, second, tolerance=0)


def ignores_its_stack_mates(method: type[Method]) -> None:
    """Gives the same result alone as in a stack."""
    data, space = toy(missing=0.1), method.search_space(method.resolve({}))
    dials = [name for name in space if isinstance(method.declarations()[name], Dial)]
    other = {
        name: (search.low + search.high) / 2 for name in dials if isinstance(search := space[name], Range)
    }
    stacked = _fit(method, data, BRIEF | other, BRIEF)[1].model
    _require_close(_probs(stacked, data), _probs(_fit(method, data, BRIEF, first_seed=1)[0].model, data))


def predicts_rows_apart(method: type[Method]) -> None:
    """Predicts a row the same whatever else is in its batch, down to a batch of one."""
    data = toy(missing=0.2)
    model = _fit(method, data, BRIEF)[0].model
    for rows in (np.array([7]), np.arange(len(data))[::-3]):
        _require_close(_probs(model, data, rows), _probs(model, data)[rows])


def never_sees_test_rows(method: type[Method]) -> None:
    """Is unchanged when the test rows change."""
    data = toy()
    test = np.isin(np.arange(len(data)), _partition(data, 0).test)[:, None]
    other = replace(
        data, views={name: np.where(test, 9 - 5 * view, view) for name, view in data.views.items()}
    )
    first, second = (_probs(_fit(method, each, BRIEF)[0].model, data) for each in (data, other))
    _require_close(first, second, tolerance=0)


def can_be_stored(method: type[Method]) -> None:
    """Predicts the same after being stored."""
    data = toy(missing=0.1)
    model = _fit(method, data, BRIEF)[0].model
    restored = Model.restore(method, model.method.task, _settings(method, BRIEF), model.state())
    _require_close(_probs(restored, data), _probs(model, data), tolerance=1e-6)


CLAUSES: Sequence[Clause] = (
    learns,
    copes_with_missing_views,
    takes_any_views_and_classes,
    runs_its_published_recipe,
    has_gradients,
    is_repeatable,
    ignores_its_stack_mates,
    predicts_rows_apart,
    never_sees_test_rows,
    can_be_stored,
)


def _settings(method: type[Method], changes: Settings) -> Settings:
    return method.resolve({name: value for name, value in changes.items() if name in method.declarations()})


def _partition(data: Dataset, seed: int) -> Partition:
    return Partition.of(data, "holdout", seed, 0, outer_splits(data, "holdout", seed)[0])


def _fit(method: type[Method], data: Dataset, *changes: Settings, first_seed: int = 0) -> list[Fit]:
    """One model for each set of changes, with consecutive seeds."""
    orders = [
        _partition(data, seed).order(data, method, _settings(method, each))
        for seed, each in enumerate(changes, first_seed)
    ]
    return fit(method, list(data.views.values()), len(data.classes), orders)


def _probs(model: Model, data: Dataset, rows: Any = None) -> Any:
    return finite(model.predict(list(data.views.values()), rows))["probs"]


def _require_accuracy(method: type[Method], data: Dataset, least: float) -> None:
    test = _partition(data, 0).test
    accuracy = (_probs(_fit(method, data, {})[0].model, data, test).argmax(1) == data.labels[test]).mean()
    if accuracy < least:
        raise BreachError(f"Its accuracy is {accuracy:.0%}, and {least:.0%} is easy.")


def _require_close(first: Any, second: Any, tolerance: float = ROUNDING) -> None:
    if (gap := np.abs(first - second).max()) > tolerance:
        raise BreachError(f"The probabilities differ by up to {gap:.1e}.")
