"""Datasets from CSV and TSV files and from DataFrames.

A file or frame becomes a `Table` (head, parsing, frames). The tables' rows are matched (join) and their
columns sorted into views (layout). Cells then become features (numerals, features) or roles (targets, times).
"""

from viewbench.datasets.tables.frames import read_frames
from viewbench.datasets.tables.labelled import read_tables
from viewbench.datasets.tables.unlabelled import read_unlabelled_tables

__all__ = ["read_frames", "read_tables", "read_unlabelled_tables"]
