"""Feature scaling and imputation, fitted on training rows alone."""

from typing import NamedTuple

import torch
from torch import Tensor

CELLS_PER_BLOCK = 2**18  # so that the passes over a block find it in the processor's cache


class Scaling(NamedTuple):
    """An affine map of one view's columns. Each field is (width,), or (models, 1, width) for a stack."""

    mean: Tensor  # also what a blank cell is taken to be
    gain: Tensor  # zero for a column that never varied in training, so that it cannot matter later
    offset: Tensor

    @classmethod
    def fit(cls, view: Tensor, rows: Tensor, kind: str) -> "Scaling":
        """From `view[rows]`, read in blocks. `kind` is standard, minmax or none.

        `column_summary.summarise` cannot serve here: it is NumPy, so that inspection needs no torch, and
        this runs on whichever device holds the view.
        """
        blocks = rows.split(max(1, CELLS_PER_BLOCK // view.shape[1]))
        count, total, squares = view.new_zeros(3, view.shape[1], dtype=torch.float64)
        low, high = view.new_full(count.shape, torch.inf), view.new_full(count.shape, -torch.inf)
        for x in (view.index_select(0, block) for block in blocks):
            count += len(x) - _blanks(x).sum(0)
            total += x.nansum(0, dtype=torch.float64)
            low = low.minimum(x.nan_to_num(torch.inf).amin(0))
            high = high.maximum(x.nan_to_num(-torch.inf).amax(0))
        mean, varies = total / count.clamp_min(1), high > low

        if kind == "standard":
            for block in blocks:
                squares += (view.index_select(0, block) - mean).square_().nansum(0)
            gain, offset = (squares / count).rsqrt(), torch.zeros_like(mean)
        elif kind == "minmax":
            gain = 1 / (high.double() - low)
            offset = (mean - low) * gain
        else:
            gain, offset = torch.ones_like(mean), mean
        gain = gain.clamp_max(torch.finfo(view.dtype).max)
        return cls(*(part.to(view.dtype) for part in (mean, gain.where(varies, 0), offset.where(varies, 0))))

    def apply(self, x: Tensor, kind: str) -> Tensor:
        """Scale x (..., rows, width). Standard scores are then soft-clipped to ±3 by z / √(1 + z²/9)."""
        scaled = (x - self.mean).nan_to_num_(0).mul_(self.gain)
        if kind != "standard":
            return scaled.add_(self.offset)
        scaled.clamp_(-1e6, 1e6)  # so that the square stays finite
        return scaled.mul_(scaled.square().div_(9).add_(1).rsqrt_())


def is_present(x: Tensor) -> Tensor:
    """(..., rows, width) to (..., rows): a row that is blank throughout means the view is missing."""
    return _blanks(x).amin(-1) == 0


def _blanks(x: Tensor) -> Tensor:
    """One for a blank cell, else zero. These are reduced several times faster than `isnan`'s booleans."""
    return x.clamp(0, 0).nan_to_num_(1)
