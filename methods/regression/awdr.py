from collections.abc import Iterator

import torch
from torch import Tensor

from viewbench.methods import Citation, Fidelity, Setting
from viewbench.methods.regression.adaptive import AdaptiveRegression, Estimate, alternate
from viewbench.methods.regression.ridge import Ridge


class Awdr(AdaptiveRegression):
    """Least-squares regression that learns one weight per view, then a vote of the nearest rows."""

    name, title = "awdr", "AWDR"
    citation = Citation(
        "Yang and Deng and Nie",
        "Adaptive-weighting discriminative regression for multi-view classification",
        "Pattern Recognition",
        2019,
    )
    fidelity = Fidelity.PAPER

    tolerance = Setting(5e-3)  # on the squared change of all that is learned

    def sweeps(self, ridge: Ridge, signs: Tensor) -> Iterator[Estimate]:
        previous = signs.new_tensor(torch.inf)
        for estimate in alternate(ridge, signs, exponent=1):
            yield estimate
            learned = torch.cat([estimate.projection.flatten(), estimate.bias, estimate.view_weights])
            if (learned - previous).square().sum() < self.tolerance:
                return
            previous = learned
