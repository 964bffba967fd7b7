"""A job: one method with one set of settings, trained and scored on one partition of one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from viewbench.datasets.dataset import Dataset, Indices
from viewbench.datasets.splits import PARTS, Scheme, Split, clusters, inner_folds
from viewbench.digests import digest, source_digest
from viewbench.evaluation.scoring import score
from viewbench.methods import Method, Settings, Task
from viewbench.training.fitting import Order

Purpose = Literal["result", "trial", "label noise"]

USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows to train on and rows to score, each with the labels to use."""

    scheme: Scheme
    seed: int
    fold: int
    train: Indices
    train_labels: Indices
    test: Indices
    test_labels: Indices

    @classmethod
    def of(cls, dataset: Dataset, scheme: Scheme, seed: int, fold: int, split: Split) -> Self:
        return cls(
            scheme,
            seed,
            fold,
            split.train,
            dataset.labels[split.train],
            split.test,
            dataset.labels[split.test],
        )

    def inner(self, split: Split) -> Self:
        """The partition for a split of the training rows, with their labels as training sees them."""
        train_labels, test_labels = (self.train_labels[np.searchsorted(self.train, rows)] for rows in split)
        return replace(
            self, train=split.train, train_labels=train_labels, test=split.test, test_labels=test_labels
        )

    def as_trained(self, dataset: Dataset) -> Dataset:
        """The dataset with this partition's training labels, noise included, for cutting validation rows."""
        labels = dataset.labels.copy()
        labels[self.train] = self.train_labels
        return replace(dataset, labels=labels)

    def order(self, dataset: Dataset, method: type[Method], settings: Settings) -> Order:
        """What the trainer is told, which is nothing about the test rows."""
        splits: Sequence[Split] = ()
        if method.folds:
            splits = inner_folds(
                self.as_trained(dataset), self.train, self.scheme, self.seed, max(method.folds, PARTS)
            )
        folds = [(self.train.searchsorted(each.train), self.train.searchsorted(each.test)) for each in splits]
        seed = int(np.random.SeedSequence([self.seed, self.fold]).generate_state(1)[0])
        together = clusters(dataset, self.train, self.scheme)
        return Order(settings, seed, self.train, self.train_labels, folds[-method.folds :], together)

    @cached_property
    def key(self) -> str:
        return digest(
            self.scheme, self.seed, self.fold, self.train, self.train_labels, self.test, self.test_labels
        )


@dataclass(frozen=True, eq=False)
class Job:
    dataset: str
    fingerprint: str
    task: Task
    method: type[Method]
    protocol: str
    settings: Settings  # resolved
    partition: Partition
    purpose: Purpose = "result"  # only a result keeps its weights
    variant: str = ""  # a label for people; equal jobs under two labels are still one job
    label_noise: str = ""
    folds: int = USUAL_FOLDS  # of a k-fold split

    @cached_property
    def key(self) -> str:
        """Covers all that determines the result, so a stored result with this key can stand for the job."""
        owners: list[Any] = [self.method, Partition, score]  # this module brings in splits and trainer
        sources = [source_digest(each) for each in owners]
        recipe = (
            self.method.__qualname__,
            getattr(self.method, "name", ""),
            self.protocol,
            dict(self.settings),
        )
        return digest(self.fingerprint, self.partition.key, recipe, sources, self.purpose)

    @cached_property
    def fitting(self) -> "Job":
        """The job whose fit this one reads out: itself, unless its method shares a fit with others."""
        shared = self.method.trained_as()
        if shared is self.method:
            return self
        return replace(
            self, method=shared, settings={name: self.settings[name] for name in shared.declarations()}
        )

    @property
    def name(self) -> str:
        method = f"{self.method.name} ({self.variant})" if self.variant else self.method.name
        fold = f" fold {self.partition.fold}" if self.partition.scheme == "kfold" else ""
        return f"{self.dataset} / {method} / seed {self.partition.seed}{fold}"

    def on(self, partition: Partition, purpose: Purpose) -> "Job":
        task = self.task._replace(rows=len(partition.train))
        return replace(self, task=task, partition=partition, purpose=purpose)

    def changed(self, changes: Settings, variant: str = "") -> "Job":
        return replace(self, settings=self.method.resolve({**self.settings, **changes}), variant=variant)

    def describe(self) -> dict[str, Any]:
        """What every record about this job starts with."""
        partition = self.partition
        is_unusual = partition.scheme == "kfold" and self.folds != USUAL_FOLDS  # it needs tables of its own
        return {
            **{
                name: getattr(self, name)
                for name in ("name", "dataset", "fingerprint", "protocol", "purpose")
            },
            "method": self.method.name,
            "variant": self.variant,
            "label_noise": self.label_noise,
            "split": f"{self.folds}-fold" if is_unusual else partition.scheme,
            "seed": partition.seed,
            "fold": partition.fold,
            "train_rows": len(partition.train),
            "test_rows": len(partition.test),
            "settings": dict(self.settings),
        }
