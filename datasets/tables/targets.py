"""Each sample's label, group and time, from whichever tables hold them."""

import numpy as np
import pandas as pd

from viewbench.datasets.cells import blanked
from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.tables.features import refuse_misspellings
from viewbench.datasets.tables.join import Join
from viewbench.datasets.tables.table import Table, whole
from viewbench.datasets.tables.times import read_times


def gather(joined: Join, role: str) -> pd.Series | None:
    """One value per sample, missing where no table gives one; None if no table has the role.

    Tables must agree, except on the time of rows matched by ID: sensors' clocks differ, so the first counts.
    """
    gathered = None
    for table, samples in joined.samples.items():
        if (column := table.role_columns.get(role)) is None:
            continue
        read = read_times if role == "time" else read_codes
        values = read(table, column).set_axis(samples)
        if gathered is None:
            gathered = values.reindex(np.arange(len(joined.ids)))
            continue
        earlier = gathered.iloc[samples]
        if role != "time" or not joined.by_id:
            differs = (earlier.notna() & values.notna() & (earlier != values)).to_numpy(dtype=bool)
            table.refuse(column, differs, f"differs from this sample's {role} in another file")
        if earlier.isna().any():
            if (values.dtype.kind == "M") != (gathered.dtype.kind == "M"):
                raise DatasetError(f"{table.name}: the times are dates in one file and numbers in another")
            gathered = gathered.combine_first(values)
    return gathered


def read_codes(table: Table, column: str) -> pd.Series:
    """Labels or groups. `NA` may be a name or a blank, so the user has to say which."""
    text = table.text(column)
    codes, spellings = pd.factorize(text)
    values = pd.Series(
        np.array([whole(spelling) for spelling in spellings], dtype=object)[codes], dtype=object
    )
    blank = values.isin(["", *table.roles.missing])
    if table.roles.missing:  # numpy.savetxt writes -999 as -9.99e+02
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
        blank |= np.isnan(blanked(numbers, table.roles.missing)) & ~np.isnan(numbers)
    if not table.is_listed(column, table.roles.categorical):
        table.refuse(
            column,
            (values.isin([*table.blank_words, "-"]) & ~blank).to_numpy(),
            "may be a name or a blank; list the column under categorical, or the value under missing",
        )
        refuse_misspellings(table, column, text)
    return values.mask(blank)
