"""The datasets, methods and settings that an experiment names. Every mistyped name ends here."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from viewbench.auto import Auto
from viewbench.datasets.catalogue import CATALOGUE
from viewbench.datasets.dataset import Dataset, UnavailableError
from viewbench.datasets.loading import load_dataset
from viewbench.errors import InputError, unknown
from viewbench.methods import Method
from viewbench.methods.registry import Registry
from viewbench.methods.settings import MethodError
from viewbench.planning.experiment import Experiment

CORE_METHODS = ("carg", "assodmvc", "tmc", "etmc", "ecml", "average", "embracenet", "bv", "ssv", "mr")


def open_registry(plugins: Iterable[Path] = ()) -> tuple[Registry, list[type[Method]]]:
    """Every known method, and those among them that the plugin files define."""
    registry = Registry()
    registry.add(Auto)
    return registry, [method for path in plugins for method in registry.add_file(path)]


def select_methods(
    experiment: Experiment, registry: Registry, plugged: Sequence[type[Method]]
) -> list[type[Method]]:
    """The methods named, "all" of them, or by default the core ones. A plugin's methods come along."""
    chosen: list[type[Method]] = []
    for given in experiment.methods or CORE_METHODS:
        if given == "all":
            chosen += registry.values()
        elif given == "core":
            chosen += map(registry.find, CORE_METHODS)
        elif isinstance(given, str):
            chosen.append(registry.find(given))
        elif issubclass(given, Method):
            registry.add(given)
            chosen.append(given)
        else:
            raise InputError(f"{given.__name__} is not a subclass of viewbench.methods.Method")
    named_files = {method.__module__ for method in chosen}
    chosen += [method for method in plugged if method.__module__ not in named_files]
    return list(dict.fromkeys(chosen))


def select_settings(
    given: dict[str, Any], methods: Sequence[type[Method]]
) -> dict[type[Method], dict[str, Any]]:
    """Each method's share of `--set`. METHOD.KEY wins over a bare KEY, in whichever order they came."""
    by_name = {method.name: method for method in methods}
    changes: dict[type[Method], dict[str, Any]] = {method: {} for method in methods}
    for path in sorted(given, key=lambda path: "." in path):
        owner, _, key = path.rpartition(".")
        if owner and owner not in by_name:
            raise unknown("method of this run", owner, by_name)
        candidates = [by_name[owner]] if owner else methods
        if not (takers := [method for method in candidates if key in method.declarations()]):
            valid = {name for method in candidates for name in method.declarations()}
            raise unknown(f"setting of {owner}" if owner else "setting", key, sorted(valid))
        for method in takers:
            try:
                changes[method][key] = method.declarations()[key].parse(given[path])
            except MethodError as error:
                raise MethodError(f"{method.name}.{error}") from None
    return changes


def select_datasets(experiment: Experiment) -> tuple[dict[str, Dataset], list[str]]:
    """The datasets at hand, and why each of the others was skipped. By default, the embedded ones."""
    embedded = [name for name, entry in CATALOGUE.items() if entry.status() == "embedded"]
    sources = [
        each
        for given in experiment.datasets or embedded
        for each in (CATALOGUE if given == "all" else [given])
    ]
    datasets: dict[str, Dataset] = {}
    skipped = []
    for source in dict.fromkeys(sources):
        try:
            dataset = source if isinstance(source, Dataset) else load_dataset(source, experiment.roles)
        except UnavailableError as error:
            if not experiment.skip_unavailable and source in experiment.datasets:
                raise
            skipped.append(str(error))
            continue
        if datasets.setdefault(dataset.name, dataset).fingerprint != dataset.fingerprint:
            raise InputError(f"two different datasets are called {dataset.name!r}; rename one")
    if not datasets:
        raise InputError(f"none of the datasets is available. The first: {skipped[0]}")
    studied = {*experiment.ablation_datasets, *experiment.sweep_datasets}
    for name in studied - datasets.keys() - CATALOGUE.keys():
        raise unknown("study dataset", name, datasets)
    return datasets, skipped
