"""Describing a run's cells, datasets and methods for the folder's index, which must outlive their code."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import repeat

from viewbench.datasets.catalogue import CATALOGUE
from viewbench.datasets.dataset import Dataset
from viewbench.methods import Method
from viewbench.methods.description import describe
from viewbench.planning.cells import Cell
from viewbench.reports.results import MethodCard
from viewbench.storage.index import Index, Json
from viewbench.storage.store import Store


def list_cells(store: Store, cells: Sequence[Cell], datasets: Mapping[str, Dataset]) -> None:
    """Bring into the tables those cells that are declined, or whose jobs have all ended."""
    ended = [
        cell
        for cell in cells
        if cell.declined or all(store.path("jobs", job.key).exists() for job in cell.jobs)
    ]
    firsts = [cell.jobs[0] for cell in ended]
    index = Index.read(store)
    index.add(
        [_entry(cell) for cell in ended],
        {job.dataset: _dataset_card(datasets[job.dataset]) for job in firsts},
        {job.method.name: _method_card(job.method) for job in firsts},
    )
    index.write(store)


def _entry(cell: Cell) -> Json:
    jobs = [
        {"seed": job.partition.seed, "fold": job.partition.fold, "key": job.key, "tuned": dict(tuned)}
        for job, tuned in zip(cell.jobs, cell.tuned or repeat({}), strict=False)
    ]
    return {
        "labels": cell.labels(),
        "signature": cell.signature,
        "value": cell.variant.value,
        "declined": cell.declined,
        "jobs": [] if cell.declined else jobs,
    }


def _dataset_card(dataset: Dataset) -> Json:
    entry = CATALOGUE.get(dataset.name)
    is_catalogued = entry is not None and (entry.rows, entry.classes) == (len(dataset), len(dataset.classes))
    return {
        "rows": len(dataset),
        "classes": list(dataset.classes),
        "views": dict(zip(dataset.views, dataset.widths, strict=True)),
        "fingerprint": dataset.fingerprint,
        "credit": entry.credit if entry and is_catalogued else "",
    }


def _method_card(method: type[Method]) -> Json:
    described = describe(method)
    return {field.name: described[field.name] for field in fields(MethodCard)}
