"""Predictions as a CSV file."""

from io import BytesIO
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.csv import WriteOptions, write_csv

from viewbench.datasets.matrices import present_rows
from viewbench.datasets.schema import NewRows
from viewbench.errors import InputError
from viewbench.shipping.predictor import Predictor
from viewbench.storage.files import FORMULA_START, csv_bytes, write_atomically

HEADER_START = b"id,label,probability_"


def write_predictions(predictor: Predictor, rows: NewRows, path: Path) -> None:
    """Every header has a fixed start, so that no name of a class or view can make it a formula."""
    prediction, classes = predictor.predict(rows.views), predictor.classes.astype(str)
    columns = {"id": rows.ids, "label": classes[prediction["probs"].argmax(1)]}
    columns |= {
        f"probability_{name}": each for name, each in zip(classes, prediction["probs"].T, strict=True)
    }
    columns["uncertainty"] = prediction["uncertainty"]
    if "view_weights" in prediction:
        columns |= {
            f"weight_{name}": each for name, each in zip(rows.views, prediction["view_weights"], strict=True)
        }
    write_atomically(path, _as_csv(pd.DataFrame(columns)))


def check_predictions_target(path: Path) -> None:
    """Only earlier predictions, or an empty file, may be replaced."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(HEADER_START)) in (b"", HEADER_START):
                return
    raise InputError(f"{path} exists and is not a file of predictions; choose another name")


def describe_gaps(rows: NewRows) -> list[str]:
    """A sentence for each view that some or all of the rows lack."""
    lacking = {name: int((~present_rows(view)).sum()) for name, view in rows.views.items()}
    return [
        f"View {name!r} is absent; predicting from the others."
        if count == len(rows.ids)
        else f"View {name!r} is missing in {count:,} of {len(rows.ids):,} rows."
        for name, count in lacking.items()
        if count
    ]


def _as_csv(table: pd.DataFrame) -> bytes:
    """As `csv_bytes`, with the rows left to Arrow, which prints numbers many times faster."""
    guarded = table.assign(
        **{name: table[name].str.replace(FORMULA_START, "'", regex=True) for name in ("id", "label")}
    )
    rows = BytesIO()
    write_csv(pa.table(guarded), rows, WriteOptions(include_header=False))
    return csv_bytes(table[:0]) + rows.getvalue()
