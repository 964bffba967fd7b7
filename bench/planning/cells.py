"""A cell of a table: jobs that differ only in seed and fold, and in what tuning chose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.splits import default_scheme, outer_splits
from viewbench.digests import digest
from viewbench.errors import unknown
from viewbench.methods import Method, Settings, Task
from viewbench.planning.experiment import Experiment
from viewbench.planning.jobs import Job, Partition


class Variant(NamedTuple):
    """A row of an ablation or a point of a sweep."""

    study: str = ""
    label: str = ""
    changes: Settings = {}
    value: float | None = None  # on a sweep's axis


MAIN_COMPARISON = Variant()


@dataclass(frozen=True)
class Cell:
    jobs: Sequence[Job]
    signature: str  # equal for two cells whose jobs may be averaged together
    fixed: Settings  # what the user set, which tuning leaves alone
    trials: int = 0
    variant: Variant = MAIN_COMPARISON
    tuned: Sequence[Settings] = ()  # for each job

    @property
    def declined(self) -> str | None:
        """Why the method cannot serve this dataset, if it cannot."""
        return next(filter(None, (job.method.declines(job.task, job.settings) for job in self.jobs)), None)

    def labels(self) -> dict[str, Any]:
        """Its place in the tables."""
        shared = self.jobs[0].describe()
        place = {name: shared[name] for name in ("dataset", "method", "protocol", "split", "label_noise")}
        return place | {"trials": self.trials, "study": self.variant.study, "variant": self.variant.label}

    def varied(self, variant: Variant) -> "Cell":
        jobs = [job.changed(variant.changes, variant.label) for job in self.jobs]
        return replace(
            self, jobs=jobs, variant=variant, signature=digest(self.signature, dict(variant.changes))
        )


def plan_cells(
    experiment: Experiment, datasets: Sequence[Dataset], changes: Mapping[type[Method], Settings]
) -> list[Cell]:
    """Every method, with its changed settings, on the same partitions of every dataset."""
    cells, protocol, folds = [], experiment.protocol, experiment.folds
    for dataset in datasets:
        scheme = experiment.split or default_scheme(dataset)
        partitions = [
            Partition.of(dataset, scheme, seed, fold, split)
            for seed in range(experiment.seeds)
            for fold, split in enumerate(outer_splits(dataset, scheme, seed, folds))
        ]
        tasks = [Task(dataset.widths, len(dataset.classes), len(each.train)) for each in partitions]
        for method, fixed in changes.items():
            settings = method.resolve(fixed, protocol)
            jobs = [
                Job(
                    dataset.name,
                    dataset.fingerprint,
                    task,
                    method,
                    protocol,
                    settings,
                    partition,
                    folds=folds,
                )
                for task, partition in zip(tasks, partitions, strict=True)
            ]
            for partition in partitions if method.folds else ():
                partition.order(dataset, method, settings)  # too few rows to validate on is bad input
            signature = digest(jobs[0].key, sorted(fixed) if experiment.tune else [])
            cells.append(Cell(jobs, signature, fixed, experiment.tune))
    return cells


def plan_variants(
    experiment: Experiment, methods: Sequence[type[Method]]
) -> dict[type[Method], list[Variant]]:
    """Each method's studies: its own if they are asked for, and those that the suite adds."""
    names = [method.name for method in methods]
    for name in (experiment.ablations.keys() | experiment.sweeps.keys()) - set(names):
        raise unknown("method of this run", name, names)
    return {method: list(_variants(experiment, method)) for method in methods}


def plan_studies(
    experiment: Experiment, cells: Sequence[Cell], variants: Mapping[type[Method], Sequence[Variant]]
) -> list[Cell]:
    """Each cell in each variant of its method. A tuned cell's variants start from what tuning chose."""
    studies = []
    for cell in cells:
        for variant in variants[cell.jobs[0].method]:
            only = experiment.ablation_datasets if variant.value is None else experiment.sweep_datasets
            if not only or cell.jobs[0].dataset in only:
                studies.append(cell.varied(variant))
    return studies


def _variants(experiment: Experiment, method: type[Method]) -> Iterator[Variant]:
    ablations = dict(method.ablations) if experiment.studies else {}
    sweeps = {name: each.sweep for name, each in method.declarations().items() if experiment.studies}
    for table, rows in (ablations | experiment.ablations.get(method.name, {})).items():
        for label, changes in rows.items():
            method.resolve(changes)
            yield Variant(table, label, changes)
    for name, values in (sweeps | experiment.sweeps.get(method.name, {})).items():
        for value in (method.resolve({name: given})[name] for given in values):
            if isinstance(value, str | bool):  # no axis to draw, so it becomes a table
                yield Variant(name, f"{name}={value}", {name: value})
            else:
                yield Variant(name, f"{name}={value:g}", {name: value}, value)
