"""Which stored jobs the tables show. The store keeps every result; the index names the current ones."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from viewbench.storage.files import write_atomically
from viewbench.storage.store import Store

Json = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass
class Index:
    """A cell is {labels, signature, value, declined, jobs: [{seed, fold, key, tuned}]}."""

    datasets: dict[str, Json] = field(default_factory=dict)  # name -> DatasetCard
    methods: dict[str, Json] = field(default_factory=dict)  # name -> MethodCard
    cells: list[Json] = field(default_factory=list)

    @classmethod
    def read(cls, store: Store) -> Self:
        path = store.root / "index.json"
        try:
            return cls(**json.loads(path.read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            log.warning("%s is damaged. Repeat earlier commands to list their stored results again.", path)
            return cls()

    def write(self, store: Store) -> None:
        """An unchanged index keeps its date, by which MLflow's copy is known to be current."""
        path, content = store.root / "index.json", json.dumps(vars(self)).encode()
        if not path.exists() or path.read_bytes() != content:
            write_atomically(path, content)

    def add(self, cells: Sequence[Json], datasets: dict[str, Json], methods: dict[str, Json]) -> None:
        """A cell adds its seeds to an earlier one with the same signature, and otherwise replaces it."""
        changed = {
            name
            for name, card in self.datasets.items()
            if datasets.get(name, card)["fingerprint"] != card["fingerprint"]
        }
        for name in changed:
            log.warning("%s has changed, so results on its earlier contents leave the tables", name)
        places = {_place(cell): cell for cell in self.cells if cell["labels"]["dataset"] not in changed}
        is_growing = any(_place(cell) not in places for cell in cells)
        for cell in cells:
            earlier = places.get(_place(cell))
            jobs = earlier["jobs"] if earlier and earlier["signature"] == cell["signature"] else []
            if earlier and earlier["signature"] != cell["signature"] and not cell["labels"]["study"]:
                # Its ablations and sweeps varied the cell that it replaces.
                places = {at: each for at, each in places.items() if not _is_study_of(each, cell)}
            by_split = {(job["seed"], job["fold"]): job for job in [*jobs, *cell["jobs"]]}
            places[_place(cell)] = cell | {"jobs": [by_split[split] for split in sorted(by_split)]}
        self.datasets |= datasets
        self.methods |= methods
        if is_growing:  # in this run's order, whichever of its cells an interrupted attempt has listed
            _move_last(places, map(_place, cells))
            _move_last(self.datasets, datasets)
            _move_last(self.methods, methods)
        self.cells = list(places.values())


def _move_last(entries: dict[str, Json], names: Iterable[str]) -> None:
    entries.update({name: entries.pop(name) for name in names if name in entries})


def _place(cell: Json) -> str:
    return json.dumps(cell["labels"], sort_keys=True)


def _is_study_of(cell: Json, main: Json) -> bool:
    return bool(cell["labels"]["study"] and cell["labels"] | {"study": "", "variant": ""} == main["labels"])
