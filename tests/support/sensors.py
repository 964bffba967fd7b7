"""A small table of sensor readings, and a plugin, for the tests of shipped models."""

import numpy as np
import pandas as pd

from viewbench import FusionClassifier

QUICK = {"epochs": 5, "hidden": 8, "lr": 0.05}

PLUGIN = """
from viewbench.methods import LateFusion, Output


class Summed(LateFusion):
    name = "summed"

    def fuse(self, logits, batch):
        return Output((logits * batch.present[..., None]).sum(0).log_softmax(-1))
"""


def quick(method="average", **params):
    return FusionClassifier(method, **{"settings": QUICK} | params)


def readings(rows=60, classes=("blocked", "ok", "worn")):
    """A wide table with the views `heat` and `sound`, which has a categorical column, and its labels."""
    rng, state = np.random.default_rng(0), np.arange(rows) % len(classes)
    numbers = (3 * rng.normal(size=(len(classes), 4))[state] + rng.normal(size=(rows, 4))).round(2)
    table = pd.DataFrame(numbers, columns=["heat.mean", "heat.rise", "sound.level", "sound.pitch"])
    return table.assign(**{"sound.mode": rng.choice(["idle", "load"], rows)}), np.array(classes)[state]


def view_of(table, view):
    return table.filter(like=f"{view}.").rename(columns=lambda name: name.partition(".")[2])
