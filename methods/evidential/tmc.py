from torch import Tensor

from viewbench.methods import Batch, Citation, Fidelity
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.dirichlet import dempster
from viewbench.methods.parts.evidential import Evidential


class Tmc(Evidential):
    """Dempster's rule over the views' Dirichlet opinions."""

    name, title = "tmc", "TMC"
    citation = Citation("Han and Zhang and Fu and Zhou", "Trusted Multi-View Classification", "ICLR", 2021)
    fidelity = Fidelity.OFFICIAL_CODE
    paper = {**LINEAR_HEADS, "lr": 3e-4}

    def combine(self, evidence: Tensor, batch: Batch) -> Tensor:
        return dempster(evidence)
