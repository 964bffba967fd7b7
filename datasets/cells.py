"""Values in arrays: their text, and the codes that stand for a blank."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.dataset import DatasetError


def as_text(values: NDArray[Any]) -> NDArray[np.str_]:
    """Without padding, which MATLAB adds. Bytes are UTF-8."""
    try:
        if values.dtype.kind == "O":
            values = np.frompyfunc(lambda one: one.decode() if isinstance(one, bytes) else one, 1, 1)(values)
        return np.strings.strip(np.strings.decode(values) if values.dtype.kind == "S" else values.astype(str))
    except UnicodeDecodeError as error:
        raise DatasetError(f"the bytes {error.object[:40]!r} are not UTF-8 text; save them as str") from error


def as_ids(values: NDArray[Any]) -> NDArray[np.str_]:
    """MATLAB stores the ID 7 as 7.0."""
    is_whole = values.dtype.kind == "f" and (values % 1 == 0).all()
    return as_text(values.astype(np.int64) if is_whole else values)


def blanked(values: NDArray[Any], codes: tuple[str, ...]) -> NDArray[Any]:
    """With NaN, or empty text, in place of codes such as "-999"."""
    if codes and values.dtype.kind in "SU":
        return np.where(np.isin(text := as_text(values), codes), "", text)
    for code in codes if values.dtype.kind in "iuf" else ():
        with suppress(ValueError):  # a word cannot occur in an array of numbers
            if (is_blank := values == float(code)).any():
                values = np.where(is_blank, np.nan, values)
    return values
