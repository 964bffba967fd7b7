"""Sensor faults, applied to a copy of the test rows.

A fault is a function that changes `test.views` in place. A plugin file can add one:

    @fault(severities=(1, 3))
    def drift(test, severity, rng):
        for view, rows in test.pick(rng):
            view.values[rows] += severity * view.training.std * rows[:, None] / len(test.labels)
"""

from viewbench.datasets.faults import built_in
from viewbench.datasets.faults.exposure import Corrupted, ExposedRows, without_view
from viewbench.datasets.faults.registry import FAULTS, Fault, corrupt, fault

__all__ = ["FAULTS", "Corrupted", "ExposedRows", "Fault", "built_in", "corrupt", "fault", "without_view"]
