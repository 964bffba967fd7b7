"""A view's columns as a matrix: numbers as they are, categories one-hot."""

import logging
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewbench.datasets.dataset import DatasetError, Matrix, Sources
from viewbench.datasets.limits import check_size
from viewbench.datasets.names import canonical, listing, match_names
from viewbench.datasets.tables.numerals import NumberReader, Values
from viewbench.datasets.tables.table import Mask, Table, Text, whole

MAX_CATEGORIES = 100  # unless the column is listed as categorical
ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid))|.*[a-z]I[dD]")
QUANTITY = re.compile(r"\W{0,2}\d")  # begins like 12 kg, $3, (4.5) or 2024-01-31


@dataclass(frozen=True)
class View:
    """The columns of a table that make one view."""

    name: str
    numbers: NumberReader  # shared by the views of one table
    columns: dict[str, str]  # feature -> column

    @property
    def table(self) -> Table:
        return self.numbers.table

    def learn(self) -> tuple[Matrix, Sources]:
        """The matrix, and the type of each column as told from its cells."""
        blocks, sources = [], Sources()
        for feature, column in self.columns.items():
            values = None
            if self.table.is_listed(column, self.table.roles.categorical):
                sources[feature] = _distinct(self.table.text(column), ("", *self.table.roles.missing))
            else:
                values, is_text = self.numbers.read(column)
                self._refuse_identifier(feature, values)
                sources[feature] = self._categories(column, values, is_text) if is_text.any() else ()
            blocks.append(self._block(column, sources[feature], values))
        return self._stack(blocks), sources

    def encode(self, sources: Sources) -> Matrix:
        """The matrix of new rows, with the columns and types that a model was trained on."""
        found = match_names(sources, self.columns)
        if absent := [feature for feature in sources if feature not in found]:
            raise DatasetError(f"{self.table.name} lacks column {listing(absent)} of view {self.name!r}")
        return self._stack([self._block(self.columns[found[name]], sources[name]) for name in sources])

    def _categories(self, column: str, values: Values, is_text: Mask) -> tuple[str, ...]:
        """The categories of a column that holds text, unless it is something else."""
        table, is_number = self.table, ~np.isnan(values)
        text = table.text(column)
        if is_number.sum() >= is_text.sum() or all(map(QUANTITY.match, text[is_text])):
            table.refuse(column, is_text, f"is not a number; correct it, or {table.remedy}")
        table.refuse(column, is_number, f"is a number in a column of text; correct it, or {table.remedy}")
        categories = _distinct(text, table.blank_words)
        if len(categories) > min(MAX_CATEGORIES, max(5, is_text.sum() / 2)):
            problem = f"is one of {len(categories)} different texts, like IDs or free text; {table.remedy}"
            table.refuse(column, is_text, problem)
        refuse_misspellings(self.table, column, text)
        return categories

    def _refuse_identifier(self, feature: str, values: Values) -> None:
        if ID_NAME.fullmatch(feature) and not (values[np.isfinite(values)] % 1).any():
            raise DatasetError(
                f"{self.table.name}: column {self.columns[feature]!r} looks like an ID, not a feature; "
                f"name it with --id or --group, or {self.table.remedy}"
            )

    def _block(self, column: str, categories: tuple[str, ...], values: Values | None = None) -> Matrix:
        """(width, rows). `values` spares reading a numeric column twice."""
        if categories:
            return self._one_hot(column, categories)
        if values is None:
            values, is_text = self.numbers.read(column)
            self.table.refuse(column, is_text, "is not a number")
        self.table.refuse(column, abs(values) > np.finfo(np.float32).max, "is infinite or too large")
        return values.astype(np.float32)[None]

    def _one_hot(self, column: str, categories: tuple[str, ...]) -> Matrix:
        """NaN for a blank cell, and zeros for a category that the model has not seen."""
        check_size(len(categories) * len(self.table), f"the categories of {self.table.name}, {column!r}")
        codes, spellings = pd.factorize(self.table.text(column))
        values = [whole(spelling) for spelling in spellings]
        exact = {category: i for i, category in enumerate(categories)}
        alike = {canonical(category): i for category, i in exact.items()}
        blank = np.array([value not in exact and value in self.table.blank_words for value in values])
        hot = np.array([exact.get(value, alike.get(canonical(value), -1)) for value in values])
        if unknown := [value for value, i, b in zip(values, hot, blank, strict=True) if i < 0 and not b]:
            logging.getLogger(__name__).warning(
                "%s, column %r: the model has not seen %s", self.table.name, column, listing(unknown)
            )
        block = (np.arange(len(categories))[:, None] == hot[codes]).astype(np.float32)
        block[:, blank[codes]] = np.nan
        return block

    def _stack(self, blocks: list[Matrix]) -> Matrix:
        check_size(sum(block.size for block in blocks), f"view {self.name!r}")
        return np.ascontiguousarray(np.concatenate(blocks).T)


def feature_names(sources: Sources) -> tuple[str, ...]:
    """One name for each column of the matrix: `speed`, `mode=idle`, `mode=load`."""
    names: list[str] = []
    for feature, categories in sources.items():
        names += [f"{feature}={category}" for category in categories] or [feature]
    return tuple(names)


def refuse_misspellings(table: Table, column: str, text: Text) -> None:
    """`Worn` among many `worn` would become a class or category of its own."""
    usual: dict[str, str] = {}
    for value in pd.Series(text).value_counts().index:
        if (
            whole(usual.setdefault(canonical(value), value)) != whole(value)
            and value not in table.blank_words
        ):
            problem = f"is also spelled {usual[canonical(value)]!r}; if they differ, {table.remedy}"
            table.refuse(column, text == value, problem)


def _distinct(text: Text, blanks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({whole(value) for value in pd.unique(text)} - set(blanks)))
