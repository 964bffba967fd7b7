"""A train/test split that came with the arrays: as two sets of variables, as row numbers or as a mask."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewbench.datasets.arrays.variables import Variable, describe, heeded
from viewbench.datasets.cells import as_ids, as_text
from viewbench.datasets.dataset import DatasetError

TRAIN = ("training", "train", "trn", "tr")
VALIDATION = ("validation", "valid", "val", "va", "dev")
TEST = ("testing", "test", "tst", "te", "ts")
ROWS = "(idx|index|indices|inds?|mask|rows|ids?|set|split|is)?"  # as in test_idx, is_test, trainMask
TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS = (
    f"{ROWS}({'|'.join(part)}){ROWS}" for part in (TRAIN, VALIDATION, TEST)
)
SPLIT = "splits?|partition|subset|set"
BY_ID = "ids?.+|(?!valid$).+ids?"  # as in test_ids
INITIALS = "tr|va|dev|te|ts"  # which also stand for other things, such as a timestamp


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
            if kin[-1] and kin[-1].is_ignored == variable.is_ignored:
                name = re.sub(r"[_ -]*([._ -])[._ -]*", r"\1", before + after).strip("._ -") or "view"
                for part, member in zip(parts, kin, strict=True):
                    if member:
                        part[name] = replace(member, name=name)
                        paired.append(member)
    if not any(member.is_matrix and not marks_split(member) for member in heeded(paired)):
        return [variables]
    shared = {variable.name: variable for variable in variables if variable not in paired}
    return [list((shared | part).values()) for part in parts if part]


def marked_test_rows(
    variables: list[Variable], rows: int, first_row: int, ids: NDArray[np.str_] | None
) -> NDArray[np.bool_] | None:
    """The test rows as a mask, if some vector names them. All other rows are for training.

    Row numbers count from `first_row`, unless they include 0 or `rows`.
    """
    vectors = [variable for variable in variables if _is_mark(variable, rows)]
    if not vectors:
        return None
    for vector in vectors:
        if vector.kind in "SU" and vector.size == rows:
            words = np.strings.lower(as_text(vector.dense().ravel()))
            if (is_test := np.isin(words, TEST)).any():
                return _two_sided(is_test)
    marks = {
        part: values
        for part in (TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS)
        for vector in vectors
        if vector.is_called(part) and (values := _marks(vector, rows, ids)) is not None
    }
    if not marks.keys() & {TRAIN_ROWS, TEST_ROWS}:
        raise DatasetError(
            f"{describe(vectors)} seems to give a split, but does not say which rows are for testing; "
            'mark them with the word "test" or in a mask called is_test, or list it under ignore'
        )
    numbers = {number for values in marks.values() if not _is_mask(values, rows) for number in values}
    first_row = 0 if 0 in numbers else 1 if rows in numbers else first_row
    masks = {part: _mask(values, rows, first_row) for part, values in marks.items()}
    if (uses := np.sum(list(masks.values()), axis=0)).max() > 1:
        raise DatasetError(f"its split puts row {uses.argmax() + 1} on two sides")
    return _two_sided(masks.get(TEST_ROWS, uses == 0))


def _is_mark(variable: Variable, rows: int) -> bool:
    if not (variable.is_vector and marks_split(variable)):
        return False
    if variable.is_called(INITIALS) and variable.size == rows:
        return _is_mask(variable.dense().ravel(), rows)
    return variable.size == rows or not variable.is_called(SPLIT)


def _marks(vector: Variable, rows: int, ids: NDArray[np.str_] | None) -> NDArray[Any] | None:
    """A mask or row numbers. In a file with IDs, `test_ids` holds IDs."""
    values = vector.dense().ravel()
    if ids is None or not vector.is_called(BY_ID) or _is_mask(values, rows):
        return values if vector.is_numeric else None
    if not (known := np.isin(named := as_ids(values), ids)).all():
        raise DatasetError(f"{vector} names the ID {named[known.argmin()]}, which no row has")
    return np.isin(ids, named)


def _two_sided(is_test: NDArray[np.bool_]) -> NDArray[np.bool_]:
    if is_test.all() or not is_test.any():
        raise DatasetError("its split has no training rows or no test rows")
    return is_test


def _is_mask(values: NDArray[Any], rows: int) -> bool:
    return len(values) == rows and values.dtype.kind not in "SU" and bool(np.isin(values, (0, 1)).all())


def _mask(values: NDArray[np.number], rows: int, first_row: int) -> NDArray[np.bool_]:
    if _is_mask(values, rows):
        return values.astype(bool)
    numbers = np.arange(first_row, first_row + rows)
    if not (known := np.isin(values, numbers)).all():
        raise DatasetError(f"its split names row {values[known.argmin()]}, and there are {rows} rows")
    return np.isin(numbers, values)
