import json
from dataclasses import replace

import numpy as np
import pytest

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.inspection import inspect
from viewbench.datasets.loading import load_dataset

LABELS = np.repeat([0, 1, 2], 100)
NOISE = np.random.default_rng(0).normal(size=(300, 4))


def findings(views, labels=LABELS):
    return inspect(Dataset.from_arrays(views, labels)).findings


def test_sound_data_has_no_findings():
    assert inspect(load_dataset("breast_cancer")).findings == []


def test_strong_features_are_not_taken_for_leaks():
    (finding,) = inspect(load_dataset("handwritten")).findings
    assert finding.startswith("Duplicate rows: 6 (0 with another label)")


def test_json_tells_missing_views_from_blank_cells():
    holed = NOISE.copy()
    holed[:7] = holed[10:13, 0] = np.nan
    dataset = Dataset.from_arrays({"a": NOISE[:, :2], "b": holed}, LABELS)
    facts = json.loads(json.dumps(inspect(dataset).as_json()))
    assert (facts["rows"], facts["classes"], facts["fingerprint"]) == (300, 3, dataset.fingerprint)
    views = [
        (view["name"], view["width"], view["missing_rows"], view["blank_cells"]) for view in facts["views"]
    ]
    assert views == [("a", 2, 0, 0), ("b", 4, 7, 3)]


def test_duplicates_must_agree_in_every_view():
    first, second = NOISE[:, :2].copy(), NOISE[:, 2:].copy()
    first[[1, 2, 299]], second[[1, 299]] = first[0], second[0]
    (finding,) = findings([first, second])
    assert finding.startswith("Duplicate rows: 2 (1 with another label)")


def test_identical_views():
    assert findings({"a": NOISE, "b": -NOISE, "c": NOISE}) == ["Views a and c are identical."]


def test_constant_and_blank_columns_are_named():
    view = np.column_stack([NOISE[:, 0], np.full(300, np.nan), np.where(LABELS, 5, np.nan)])
    dataset = replace(Dataset.from_arrays({"a": view}, LABELS), columns={"a": ("x", "blank", "five")})
    assert inspect(dataset).findings == ["View a has constant columns: blank, five."]


@pytest.mark.parametrize(
    "column",
    [
        np.array([7, -1, 3])[LABELS],
        np.arange(300),
        LABELS == 1,
        LABELS + NOISE[:, 0] / 10,
        np.roll(LABELS, 1),
        np.where(np.arange(300) % 2, LABELS, np.nan),
    ],
    ids=["recoded", "row counter", "one-hot", "jittered", "a few errors", "half blank"],
)
def test_a_column_that_gives_the_label_away(column):
    assert findings([np.column_stack([NOISE, column])]) == [
        "View view1 has columns that give the label away: 5."
    ]


def test_rare_classes():
    (finding,) = findings([NOISE], ["ok"] * 297 + ["leak"] * 3)
    assert "Rare classes, with their numbers of rows: leak (3)." in finding
