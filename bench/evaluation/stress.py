"""Fitted models on corrupted test rows. Nothing is trained again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.faults import FAULTS, Corrupted, Fault, corrupt, without_view
from viewbench.datasets.splits import Split
from viewbench.evaluation.metrics import auroc, headline_metrics
from viewbench.evaluation.scoring import finite
from viewbench.training.model import Arrays, Model


class Condition(NamedTuple):
    fault: str
    severity: float = 0
    view: str = ""


def conditions(faults: Mapping[str, Fault], views: Sequence[str]) -> Iterator[Condition]:
    yield Condition("clean")
    yield from (
        Condition(name, severity) for name, each in faults.items() for severity in sorted(each.severities)
    )
    yield from (Condition("without_view", 1, view) for view in views if len(views) > 1)


def stress(
    models: Sequence[Model], faults: Mapping[str, Fault], dataset: Dataset, split: Split, seed: int
) -> list[tuple[list[dict[str, Any]], Arrays]]:
    """For each model: its scores in every condition, and its uncertainty on the rows that each fault hit."""
    FAULTS.update(faults)  # a worker has not loaded the plugins
    labels, names = dataset.labels[split.test], list(dataset.views)
    clean = [model.predict(list(dataset.views.values()), split.test) for model in models]
    results: list[tuple[list[dict[str, Any]], Arrays]] = [([], {}) for _ in models]
    for condition in conditions(faults, names):
        if condition.fault in faults:
            test = corrupt(condition.fault, condition.severity, dataset, split, seed)
        elif condition.view:
            test = without_view(names.index(condition.view), dataset, split)
        else:
            test = Corrupted(
                [view[split.test] for view in dataset.views.values()], np.zeros(len(labels), bool)
            )
        for model, before, (rows, arrays) in zip(models, clean, results, strict=True):
            after = finite(model.predict(test.views))
            scores = headline_metrics(after["probs"], labels, after["uncertainty"])
            noticed = auroc(after["uncertainty"][test.hit], before["uncertainty"][test.hit])
            rows.append(condition._asdict() | scores | {"corruption_auroc": noticed})
            if condition.fault in faults:  # the highest severity comes last, and stays
                arrays[f"stress/{condition.fault}"] = after["uncertainty"][test.hit]
    return results
