"""Ridge regression that is solved again and again, as the weights of its views and rows change.

With row weights s and view scales g it minimises Σ_i s_i ‖Uᵀx_i + b − t_i‖² + λ Σ_v ‖U_v‖² / g_v.
Neither form divides by g, which reaches zero when a view is switched off.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


class Ridge:
    def __init__(self, x: Tensor, widths: Sequence[int], penalty: float) -> None:
        """x: (n, D), the views side by side."""
        self.x, self.widths, self.penalty = x, list(widths), penalty
        self.view_of_column = torch.repeat_interleave(torch.tensor(widths, device=x.device))
        self.weigh_rows(x.new_ones(len(x)))

    def weigh_rows(self, weights: Tensor) -> None:
        self.row_weights = weights

    def solve(self, scales: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Scales (V,) and targets (n, K) to U (D, K) and b (K,)."""
        raise NotImplementedError(f"{type(self).__name__} does not define solve")


class TallRidge(Ridge):
    """One equation per column, for data with more rows than columns."""

    def weigh_rows(self, weights: Tensor) -> None:
        super().weigh_rows(weights)
        self.mean = weights @ self.x / weights.sum()
        self.centred = (self.x - self.mean).mul_(weights.sqrt()[:, None])
        self.gram = self.centred.T @ self.centred

    def solve(self, scales: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        root, weights = scales.sqrt()[self.view_of_column, None], self.row_weights
        moments = self.centred.T @ (weights.sqrt()[:, None] * targets)
        projection = root * _solve((root * self.gram).mul_(root.T), self.penalty, root * moments)
        return projection, weights @ targets / weights.sum() - self.mean @ projection


class WideRidge(Ridge):
    """One equation per row, for data with more columns than rows."""

    def __init__(self, x: Tensor, widths: Sequence[int], penalty: float) -> None:
        super().__init__(x, widths, penalty)
        self.kernels = torch.stack([view @ view.T for view in x.split(self.widths, 1)])  # (V, n, n)

    def solve(self, scales: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        kernel = torch.tensordot(scales, self.kernels, 1)
        sides = torch.cat([targets, targets.new_ones(len(targets), 1)], 1)
        of_targets, of_ones = _solve(kernel, self.penalty / self.row_weights, sides).tensor_split([-1], 1)
        bias = of_targets.sum(0) / of_ones.sum()  # the one that makes the dual coefficients sum to zero
        return scales[self.view_of_column, None] * (self.x.T @ (of_targets - of_ones * bias)), bias


def _solve(matrix: Tensor, diagonal: Tensor | float, sides: Tensor) -> Tensor:
    """(matrix + diag(diagonal))⁻¹ sides. Overwrites `matrix`."""
    matrix.diagonal().add_(diagonal)
    return torch.cholesky_solve(sides, torch.linalg.cholesky(matrix))
