"""Bringing MLflow into line with the store: one run for each job. This runs in a process of its own."""

import json
import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from sqlalchemy import Engine, event

from viewbench.tracking.destination import Destination
from viewbench.tracking.entries import FIT, KEY, STATE, Entry, Point, read_entries

logging.getLogger("viewbench").setLevel(logging.ERROR)  # the coordinator has warned of damaged files already


class Run(NamedTuple):
    id: str
    fit: str | None  # None if its copying was cut short
    state: str | None


class Copier:
    """It remembers the runs between copies, as long as nothing else has touched them."""

    def __init__(self, destination: Destination) -> None:
        self._destination, self._store = destination, destination.store
        self._runs: dict[str, list[Run]] = {}  # by job key
        self._as_left: object = None
        self._engines: set[Engine] = set()  # MLflow's, which it keeps to itself
        event.listen(Engine, "engine_connect", lambda connection: self._engines.add(connection.engine))

    def copy(self) -> str:
        """Returns the id of the experiment that holds the results."""
        destination = self._destination
        destination.workspace.mkdir(parents=True, exist_ok=True)
        with FileLock(destination.workspace / "lock"):
            as_left, self._as_left, stamp = self._as_left, None, destination.store_stamp()
            for engine in self._engines:  # a kept connection would go on reading a deleted file
                engine.dispose()
            if not destination.uri:
                os.chdir(destination.workspace)
                _ensure_database(destination.database)
            self._client = MlflowClient(destination.address)
            entries = list(read_entries(self._store))
            results = trials = self._experiment(self._store.name)
            if any(entry.job.info["purpose"] != "result" for entry in entries):
                trials = self._experiment(f"{self._store.name} trials")

            if as_left != (results, trials, destination.database_stamp()):
                self._runs = self._search({results, trials})
            for entry in sorted(entries, key=lambda entry: entry.job.written):
                self._reconcile(entry, results if entry.job.info["purpose"] == "result" else trials)

            self._as_left = results, trials, destination.database_stamp()
            destination.note_copied(stamp, results)
            return results

    def _experiment(self, name: str) -> str:
        found = self._client.get_experiment_by_name(name)
        if found is None:
            # The default location is an absolute path, which would tie the database to the folder's place.
            artifacts = None if self._destination.uri else "mlflow-artifacts:/"
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self._client.create_experiment(name, artifacts, tags)
        if found.lifecycle_stage == "deleted":  # it keeps its name, so no other can take its place
            self._client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)

    def _search(self, experiments: set[str]) -> dict[str, list[Run]]:
        runs, token = defaultdict(list), None
        while True:
            page = self._client.search_runs(list(experiments), page_token=token)
            for run in (run for run in page if KEY in run.data.tags):  # any other is the user's own
                tags, is_whole = run.data.tags, run.info.status != "RUNNING"
                runs[tags[KEY]].append(
                    Run(run.info.run_id, tags.get(FIT) if is_whole else None, tags.get(STATE))
                )
            if not (token := page.token):
                return runs

    def _reconcile(self, entry: Entry, experiment: str) -> None:
        runs = self._runs.get(entry.key, [])
        kept = next((run for run in runs if run.fit == entry.job.digest), None)
        for run in runs:
            if run is not kept:
                self._client.delete_run(run.id)
        if kept and kept.state != entry.state:
            self._log(kept.id, entry, entry.scores())
        run_id = kept.id if kept else self._create(entry, experiment)
        self._runs[entry.key] = [Run(run_id, entry.job.digest, entry.state)]

    def _create(self, entry: Entry, experiment: str) -> str:
        info, ended = entry.job.info, entry.job.written
        started = ended - round(1000 * info.get("train_seconds", 0))
        tags = {KEY: entry.key, FIT: entry.job.digest}
        run_id: str = self._client.create_run(experiment, started, tags, entry.name).info.run_id
        source = json.dumps({"fingerprint": info["fingerprint"]})
        dataset = Dataset(info["dataset"][:250], info["fingerprint"][:8], "viewbench", source)
        self._client.log_inputs(run_id, [DatasetInput(dataset)])
        self._log(run_id, entry, [*entry.scores(), *entry.curve(self._store)])
        self._client.set_terminated(run_id, "FINISHED" if info["status"] == "ok" else "FAILED", ended)
        return run_id

    def _log(self, run_id: str, entry: Entry, points: Iterable[Point]) -> None:
        metrics, params = [Metric(*each) for each in points], [Param(*each) for each in entry.params.items()]
        tags = [RunTag(*each) for each in (entry.tags | {STATE: entry.state}).items()]
        self._client.log_batch(run_id, metrics, params, tags)


def _ensure_database(database: Path) -> None:
    """MLflow cannot reopen a database whose creation was cut short, so it is made under another name."""
    if database.exists():
        return
    staging = Path("new")
    shutil.rmtree(staging, ignore_errors=True)
    fresh = staging / f"{os.urandom(8).hex()}.db"  # MLflow prepares each address only once
    MlflowClient(f"sqlite:///{fresh.as_posix()}").search_experiments()
    database.with_name(f"{database.name}-journal").unlink(missing_ok=True)  # it would undo the wrong file
    fresh.rename(database)
    staging.rmdir()
