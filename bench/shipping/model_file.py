"""A model as one safetensors file: arrays, and JSON in the header. It holds no code and no pickle."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from viewbench.datasets.schema import Schema
from viewbench.errors import InputError
from viewbench.methods import Method, Task
from viewbench.methods.registry import is_plugin
from viewbench.planning.selection import open_registry
from viewbench.shipping.columns import ColumnGroups
from viewbench.shipping.predictor import Predictor
from viewbench.storage.files import write_atomically
from viewbench.storage.records import DamagedError, decode, encode
from viewbench.training.model import Arrays, Model

KIND = "viewbench model"
FORMAT = 1
PROBE_ROWS = 9
PROBE_TOLERANCE = 1e-3


def save_model(predictor: Predictor, path: Path) -> None:
    check_model_target(path)
    method, classes = predictor.model.method, predictor.classes
    info = {
        "kind": KIND,
        "format": FORMAT,
        "written_by": version("viewbench"),
        "method": method.name,
        "plugin": is_plugin(type(method)),
        "protocol": predictor.protocol,
        "settings": dict(predictor.settings),
        "seed": predictor.seed,
        "training_rows": method.task.rows,
        "classes": (classes if classes.dtype.kind in "biuf" else classes.astype(str)).tolist(),
        "class_type": classes.dtype.str,
        "schema": predictor.schema.to_json(),
        "columns": predictor.columns and asdict(predictor.columns),
    }
    write_atomically(path, encode(info, predictor.model.state() | _probe(predictor.model)))


def check_model_target(path: Path) -> None:
    """Only a model, or an empty file, may be replaced."""
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            _read(path, with_arrays=False)
        except InputError:
            raise InputError(f"{path} exists and is not a viewbench model; choose another name") from None


def load_model(path: Path, plugins: Sequence[Path | type[Method]] = ()) -> Predictor:
    """`plugins` are files or classes, for a method that is not built in."""
    info, arrays = _read(path, with_arrays=True)
    if info["format"] > FORMAT:
        raise InputError(
            f"{path} has format {info['format']}, and this viewbench reads up to {FORMAT}; upgrade it"
        )
    method = _find_method(path, info, plugins)
    try:
        schema, classes = Schema.from_json(info["schema"]), np.array(info["classes"], info["class_type"])
        task = Task(tuple(schema.widths.values()), len(classes), info["training_rows"])
        model = Model.restore(method, task, info["settings"], arrays)
        _check_probe(model, arrays)
        columns = info["columns"] and ColumnGroups(**info["columns"])
        return Predictor(model, schema, classes, info["protocol"], info["settings"], info["seed"], columns)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        origin = "the plugin as it was" if info["plugin"] else f"viewbench {info['written_by']}"
        raise InputError(
            f"{path} does not fit the present code of {method.name} ({' '.join(str(error).split())}); "
            f"use {origin}, or fit it again"
        ) from error


def _read(path: Path, with_arrays: bool) -> tuple[dict[str, Any], Arrays]:
    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    try:
        info, arrays = decode(path, lambda _: with_arrays)
    except DamagedError:
        raise InputError(f"{path} is damaged, or is not a viewbench model") from None
    if info.get("kind") != KIND:
        raise InputError(f"{path} is a benchmark's record, not a model; make one with `viewbench fit`")
    return info, arrays


def _find_method(path: Path, info: dict[str, Any], plugins: Sequence[Path | type[Method]]) -> type[Method]:
    """The file's name for its method is only ever a key of the registry, so a file can run nothing."""
    registry, name = open_registry()[0], info["method"]
    for plugin in plugins:
        (registry.add_file if isinstance(plugin, Path) else registry.add)(plugin)  # type: ignore[arg-type]
    if info["plugin"] and name not in registry:
        raise InputError(
            f"{path} needs the plugin that defines the method {name!r}; "
            "give it with --plugin FILE.py, or in Python with `plugins`"
        )
    if name not in registry:
        raise InputError(f"{path} needs the method {name!r} of viewbench {info['written_by']}")
    return registry[name]


def _probe(model: Model) -> Arrays:
    """Made-up rows and their probabilities, by which loading notices that a method's code has changed."""
    rng, views = np.random.default_rng(0), []
    for scaling in model.scalings:
        spread = scaling.gain.reciprocal().nan_to_num(posinf=0).numpy()
        views.append(
            scaling.mean.numpy() + spread * (rng.random((PROBE_ROWS, len(spread)), np.float32) - 0.5)
        )
    rows = {f"probe/{view}": each for view, each in enumerate(views)}
    return rows | {"probe/probs": model.predict(views)["probs"]}


def _check_probe(model: Model, arrays: Arrays) -> None:
    probs = model.predict([arrays[f"probe/{view}"] for view in range(len(model.scalings))])["probs"]
    agrees = np.isclose(probs, arrays["probe/probs"], rtol=0, atol=PROBE_TOLERANCE, equal_nan=True).all(1)
    if agrees.mean() < 0.5:  # not all, since another processor's rounding may tip one row's vote
        raise ValueError("it no longer predicts what it did when it was saved")
