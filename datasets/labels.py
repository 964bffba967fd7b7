"""Class labels, given as numbers or text, turned into positions and class names."""

import re
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from viewbench.datasets.cells import as_text
from viewbench.datasets.dataset import DatasetError, Indices

PLAIN_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?")  # 007 is a code
BLANKS = ("", "nan", "<NA>", "NaT")  # how empty text, NumPy and pandas print a missing value
MAX_FRACTIONAL_CLASSES = 20  # a few fractions can be classes, such as fault sizes 0.007 and 0.014


def encode_labels(values: ArrayLike, *, as_names: bool = False) -> tuple[Indices, tuple[str, ...]]:
    """Each row's position among the classes, and the class names: numbers in numeric order, text sorted.

    With `as_names`, numbers given as text keep their spelling, so 1.1 and 1.10 are two classes.
    """
    array = np.asarray(values)
    if array.ndim != 1:
        raise DatasetError(f"labels must be one value per row, not an array of shape {array.shape}")
    text = as_text(array)
    blank = np.isin(text, BLANKS) | np.array([value is None for value in array], dtype=bool)
    if blank.any():
        raise DatasetError(f"the label of row {blank.argmax() + 1} is blank ({blank.sum()} in all)")
    spellings, positions = np.unique(text, return_inverse=True)
    if {"inf", "-inf"} & set(spellings):
        raise DatasetError("the labels hold an infinity")
    if not all(PLAIN_NUMBER.fullmatch(spelling) for spelling in spellings):
        return positions.astype(np.int64), tuple(spellings.tolist())

    exact = np.array([Decimal(spelling) for spelling in spellings], dtype=object)
    if as_names and array.dtype.kind in "OSU":
        order = exact.argsort(kind="stable")
        return order.argsort()[positions].astype(np.int64), tuple(spellings[order].tolist())
    numbers, merged = np.unique(exact, return_inverse=True)
    if any(n != int(n) for n in numbers) and len(numbers) > min(MAX_FRACTIONAL_CLASSES, len(array) / 2):
        raise DatasetError(
            f"the labels are continuous ({len(numbers)} different numbers in {len(array)} rows), "
            "but classification needs classes"
        )
    names = tuple(str(int(n)) if n == int(n) else f"{n.normalize():f}" for n in numbers)
    return merged[positions].astype(np.int64), names
