"""Distances between the rows of one view."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

METRICS = 2
TILE = 128  # rows
TILED_FROM_WIDTH = 128


def distances(x: Tensor, others: Tensor) -> Tensor:
    """(B, width) and (m, width) to (METRICS, B, m): city-block distances, then cosine distances.

    The second ignores a row's length, which in word counts says little about the class.
    """
    return torch.stack([city_block(x, others), 1 - normalize(x) @ normalize(others).T])


def city_block(x: Tensor, others: Tensor) -> Tensor:
    """`torch.cdist` with p = 1. On wide rows `torch.pdist` is faster, even with half of its work wasted."""
    if x.shape[1] < TILED_FROM_WIDTH or len(x) < TILE // 8:
        return torch.cdist(x, others, p=1)
    return torch.cat([_tiles(rows, others) for rows in x.split(TILE)])


def _tiles(x: Tensor, others: Tensor) -> Tensor:
    tiles, first = [], torch.arange(len(x), device=x.device)[:, None]
    for tile in others.split(len(x)):
        size = len(x) + len(tile)
        second = torch.arange(len(x), size, device=x.device)
        pair = first * (2 * size - first - 3) // 2 + second - 1  # its place in the upper triangle
        tiles.append(torch.pdist(torch.cat([x, tile]), p=1)[pair])
    return torch.cat(tiles, 1)
