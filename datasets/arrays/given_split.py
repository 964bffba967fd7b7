"""A train/test split that came with the arrays: as two sets of variables, as row numbers or as a mask."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import Variable
from viewbench.datasets.dataset import DatasetError

TRAIN = ("training", "train", "trn", "tr")
VALIDATION = ("validation", "valid", "val", "va", "dev")
TEST = ("testing", "test", "tst", "te", "ts")
ROWS = "(idx|index|indices|inds?|mask|rows|ids?|set|split|is)?"  # as in test_idx, is_test, trainMask
TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS = (
    f"{ROWS}({'|'.join(part)}){ROWS}" for part in (TRAIN, VALIDATION, TEST)
)
SPLIT = "splits?|partition|subset|set"


def marks_split(variable: Variable) -> bool:
    """Whether the variable tells which rows are which. A matrix called `train` holds the rows themselves."""
    holds_rows = variable.is_matrix and variable.is_called(f"({'|'.join(TRAIN + VALIDATION + TEST)})(set)?")
    return not holds_rows and variable.is_called(f"{TRAIN_ROWS}|{VALIDATION_ROWS}|{TEST_ROWS}|{SPLIT}")


def separate_parts(variables: list[Variable]) -> list[list[Variable]]:
    """The training, any validation, and the test variables, each under their common name (x1 for x1_train).

    A variable with no counterpart belongs to every part. A file that is not split has one part.
    """
    by_name = {variable.name.lower(): variable for variable in variables}
    parts: list[dict[str, Variable]] = [{}, {}, {}]
    paired = []
    for variable in variables:
        for word in re.finditer("|".join(TRAIN), variable.name, re.IGNORECASE):
            before, after = variable.name[: word.start()], variable.name[word.end() :]
            kin = [
                next(filter(None, (by_name.get(f"{before}{other}{after}".lower()) for other in words)), None)
                for words in (TRAIN, VALIDATION, TEST)
            ]
            if kin[-1]:
                name = re.sub(r"[_ -]*([._ -])[._ -]*", r"\1", before + after).strip("._ -") or "view"
                for part, member in zip(parts, kin, strict=True):
                    if member:
                        part[name] = replace(member, name=name)
                        paired.append(member)
    if not any(member.is_matrix and not marks_split(member) for member in paired):
        return [variables]
    shared = {variable.name: variable for variable in variables if variable not in paired}
    return [list((shared | part).values()) for part in parts if part]


def marked_test_rows(variables: list[Variable], rows: int, first_row: int) -> NDArray[np.bool_] | None:
    """The test rows as a mask, if some vector names them. All other rows are for training.

    Row numbers count from `first_row`, unless they include 0 or `rows`.
    """
    vectors = [variable for variable in variables if variable.is_vector and marks_split(variable)]
    for vector in vectors:
        if vector.kind in "SU" and vector.size == rows:
            words = np.strings.lower(np.strings.strip(vector.dense().ravel().astype(str)))
            if (is_test := np.isin(words, TEST)).any():
                return is_test
    marks = {
        part: vector.dense().ravel()
        for part in (TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS)
        for vector in vectors
        if vector.is_numeric and vector.is_called(part)
    }
    if not marks.keys() & {TRAIN_ROWS, TEST_ROWS}:
        return None
    numbers = np.concatenate(list(marks.values()))
    first_row = 0 if numbers.min() == 0 else 1 if numbers.max() == rows else first_row
    masks = {part: _mask(values, rows, first_row) for part, values in marks.items()}
    if (uses := np.sum(list(masks.values()), axis=0)).max() > 1:
        raise DatasetError(f"its split puts row {uses.argmax() + 1} on two sides")
    if len(np.unique(is_test := masks.get(TEST_ROWS, uses == 0))) < 2:
        raise DatasetError("its split has no training rows or no test rows")
    return is_test


def _mask(values: NDArray[np.number], rows: int, first_row: int) -> NDArray[np.bool_]:
    if len(values) == rows and np.isin(values, (0, 1)).all():
        return values.astype(bool)
    numbers = np.arange(first_row, first_row + rows)
    if not (known := np.isin(values, numbers)).all():
        raise DatasetError(f"its split names row {values[known.argmin()]}, and there are {rows} rows")
    return np.isin(numbers, values)
