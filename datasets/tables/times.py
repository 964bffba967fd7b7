"""The time column as values that sort in time."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from viewbench.datasets.tables.numerals import NumberReader
from viewbench.datasets.tables.table import Table, Text, matches

FIX = 'write it like 2024-01-31 14:30, or set its format, as in date_format = "%d/%m/%Y %H:%M"'


def read_times(table: Table, column: str) -> pd.Series:
    """Numbers or instants, missing where a cell is blank."""
    text = table.text(column)
    blank = pd.Series(text).isin(table.blank_words).to_numpy()
    if table.roles.date_format:
        candidates = [table.roles.date_format]
    else:
        with suppress(pa.ArrowInvalid):  # nanosecond counters have more digits than a float holds
            return pd.Series(table.columns[column].cast(pa.int64()), dtype="Int64").mask(blank)
        values, is_text = NumberReader(table).read(column)
        if not is_text[blank.argmin()]:
            table.refuse(column, is_text | np.isinf(values), "is not a number, as the first time is")
            return pd.Series(values)
        zoned = matches(table.columns[column], r".*:\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)\s*")
        table.refuse(column, ~zoned & ~blank & zoned.any(), "has no time zone, but other times have one")
        candidates = _formats(text[blank.argmin()])

    readings = [_instants(table, column, np.where(blank, "", text), form) for form in candidates]
    complete = [reading for reading in readings if (reading.notna() | blank).all()]
    if not complete:
        best = max(readings, key=pd.Series.count)
        table.refuse(column, best.isna().to_numpy() & ~blank, f"is not a date in a known form; {FIX}")
    differs = (complete[0].rank() != complete[-1].rank()).to_numpy() & ~blank
    table.refuse(column, differs, f"may have the day or the month first; {FIX}")
    return complete[0]


def _formats(example: str) -> list[str]:
    """The formats that fit a date. Where day and month could swap there are two."""
    with warnings.catch_warnings(action="ignore"):  # pandas warns when only the other order fits
        guesses = [guess_datetime_format(example, dayfirst=first) for first in (False, True)]
    if example[:4].isdecimal() and example[4:5] in "-/." and not example.upper().endswith("M"):
        return ["ISO8601"]
    return [guess for guess in guesses[: 1 if example[:4].isdecimal() else 2] if guess] or ["ISO8601"]


def _instants(table: Table, column: str, text: Text, form: str) -> pd.Series:
    try:
        return pd.Series(pd.to_datetime(text, format=form, utc=True, errors="coerce"))
    except (ValueError, re.error) as error:
        raise table.error(column, 0, f"date_format {form!r} is not valid: {error}") from error
