"""Fusion methods behind one interface. This module holds what a method's author imports."""

from viewbench.methods.base import Citation, Fidelity, Method, Solver
from viewbench.methods.network import LateFusion, Network
from viewbench.methods.settings import Dial, Range, Setting, Settings
from viewbench.methods.tensors import Batch, Output, Task, TrainingSet

__all__ = [
    "Batch",
    "Citation",
    "Dial",
    "Fidelity",
    "LateFusion",
    "Method",
    "Network",
    "Output",
    "Range",
    "Setting",
    "Settings",
    "Solver",
    "Task",
    "TrainingSet",
]
