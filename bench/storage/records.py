"""One result as one safetensors file: arrays, with JSON and checksums in the header."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

Kind = Literal["jobs", "fits", "timing", "stress", "tuning"]


class DamagedError(Exception):
    """A stored file that no longer holds what was written."""


@dataclass(frozen=True)
class Record:
    kind: Kind
    key: str
    info: dict[str, Any]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return bool(self.info["status"] == "ok")


def encode(info: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(
        {"info": info, "checksums": {name: zlib.crc32(array.data) for name, array in arrays.items()}}
    )
    return save(arrays, {"viewbench": text, "checksum": str(zlib.crc32(text.encode()))})


def decode(path: Path, wanted: Callable[[str], bool]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The info, and those arrays whose names are `wanted`."""
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata()
            intact = str(zlib.crc32(header["viewbench"].encode())) == header["checksum"]
            content = json.loads(header["viewbench"])
            arrays = {name: file.get_tensor(name) for name in content["checksums"] if wanted(name)}
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"{path} is damaged") from error
    if not intact or any(
        zlib.crc32(array.data) != content["checksums"][name] for name, array in arrays.items()
    ):
        raise DamagedError(f"{path} is damaged")
    return content["info"], arrays
