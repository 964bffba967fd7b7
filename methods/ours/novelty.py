"""How far a reading lies from those of the training rows."""

import torch
from torch import Tensor, nn

RANK = 16
FLOOR = 1e-3  # of an energy, so that its logarithm is finite
USUAL_SPREADS = 2.0


class Novelty(nn.Module):
    """Measures one view's energy along its principal components, and off them.

    Too little is as novel as too much. It learns from sound readings alone, so it knows no kind of fault.
    """

    mean: Tensor  # (width,)
    basis: Tensor  # (width, rank)
    variances: Tensor  # (rank,)
    usual: Tensor  # (2,): the mean of each log-energy
    margin: Tensor  # (2,): how far from it a sound reading may lie

    def __init__(self) -> None:
        super().__init__()
        for name in ("mean", "basis", "variances", "usual", "margin"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, x: Tensor) -> None:
        """x: (n, width), shuffled. One half sets what is usual, as the other fits its components too well."""
        if len(x) < 4:
            x = x.new_zeros(4, x.shape[1])  # all but unseen in training, so every reading is novel
        first, second = x.chunk(2)
        self.mean = first.mean(0)
        rank = max(1, min(RANK, x.shape[1] // 2, len(first) // 4))
        _, singular_values, self.basis = torch.svd_lowrank(first - self.mean, rank, niter=4)
        self.variances = singular_values.square() / len(first) + FLOOR
        spread, self.usual = torch.std_mean(self._log_energies(second), 0)
        self.margin = USUAL_SPREADS * spread

    def forward(self, x: Tensor) -> Tensor:
        """(B, width) to (B,): by how much the log-energies leave their usual range."""
        return ((self._log_energies(x) - self.usual).abs() - self.margin).relu().sum(1)

    def _log_energies(self, x: Tensor) -> Tensor:
        centred = x - self.mean
        along = centred @ self.basis
        off = centred - along @ self.basis.T
        energies = (along.square() / self.variances).mean(1), off.square().mean(1)
        return (torch.stack(energies, 1) + FLOOR).log()
