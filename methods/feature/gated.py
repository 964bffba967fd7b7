from typing import Any

import torch

from viewbench.methods import Batch, Citation, Fidelity, Network, Output, Setting, Task
from viewbench.methods.parts.layers import Linear, PerView, log_softmax, stack_views


class Gated(Network):
    """Mixes the views coordinate by coordinate, through gates that see all of them.

    With two views the softmax gate is the published unit's g and 1 − g.
    """

    name, title = "gated", "Gated unit"
    citation = Citation(
        "Arevalo and others", "Gated Multimodal Units for Information Fusion", "ICLR workshop", 2017
    )
    fidelity = Fidelity.PAPER
    paper = {"hidden": 0}  # the unit reads the standardised views themselves

    width = Setting(128, low=1)
    gate = Setting("softmax", choices=("softmax", "sigmoid"))  # the views compete, or each has its own

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.projections = PerView(self.feature_widths, self.width, bias=False)
        self.gates = Linear(task.views * self.width, task.views * self.width, bias=False)
        self.head = Linear(self.width, task.classes)

    def forward(self, batch: Batch) -> Output:
        projected, present = self.projections(self.encode(batch)), batch.present[:, None]
        units = stack_views(projected).mT * present  # (V, width, B)
        scores = self.gates(units.flatten(0, 1).mT).mT.view_as(units).where(present, -torch.inf)
        gates = scores.softmax(0) if self.gate == "softmax" else scores.sigmoid()
        fused = (gates * units.tanh()).sum(0).mT
        return Output(log_softmax(self.head(fused)), view_weights=gates.mean(1), embeddings=projected)
