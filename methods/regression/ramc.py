from collections.abc import Iterator

import torch
from torch import Tensor

from viewbench.methods import Citation, Fidelity, Setting
from viewbench.methods.regression.adaptive import AdaptiveRegression, Estimate, alternate
from viewbench.methods.regression.ridge import Ridge


class Ramc(AdaptiveRegression):
    """AWDR with a loss that grows only linearly with a row's error, so that outliers count for less.

    Each sweep minimises a weighted sum of squares that bounds that loss from above, so it never rises.
    """

    name, title = "ramc", "RAMC"
    citation = Citation(
        "Jiang and others", "Robust Adaptive-weighting Multi-view Classification", "CIKM", 2021
    )
    fidelity = Fidelity.RECONSTRUCTION

    exponent = Setting(1, choices=(1, 2))  # q: a view enters with the root of its weight, or with its weight
    smoothing = Setting(0.1, low=1e-6)  # δ; with much less, the rows without error take all the weight
    tolerance = Setting(1e-6)  # on the objective's relative decrease

    def sweeps(self, ridge: Ridge, signs: Tensor) -> Iterator[Estimate]:
        previous = signs.new_tensor(torch.inf)
        for estimate in alternate(ridge, signs, self.exponent):
            yield estimate
            losses = (estimate.errors + self.smoothing**2).sqrt()
            sizes = (estimate.norms.square() / estimate.view_weights**self.exponent).nan_to_num(0, 0)
            objective = losses.sum() + self.penalty * sizes.sum()
            if objective > previous * (1 - self.tolerance):
                return
            previous = objective
            ridge.weigh_rows(0.5 / losses)
