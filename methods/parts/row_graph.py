"""Graphs that link each row of a batch to its nearest rows, one for each view. A is the number of nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from viewbench.methods.tensors import Batch

MARGIN = 1e-10  # added to a radius, so that a row whose neighbours all coincide with it still has links


class Reach(NamedTuple):
    """How a node links to others: by how far inside its radius they lie. Each field is (V, A)."""

    radius: Tensor  # the squared distance to the first row that it leaves out
    scale: Tensor  # makes its links sum to one; zero for a row that lacks the view

    @classmethod
    def of(cls, distances: Tensor, rows: Tensor, columns: Tensor, neighbours: int) -> "Reach":
        """distances: (V, rows, columns), among them each row's to itself; the masks say who has the view."""
        known = distances * columns[:, None]
        candidates = distances.where(columns[:, None], known.amax(-1, keepdim=True))
        nearest = candidates.topk(
            min(neighbours + 1, distances.shape[-1]), largest=False, sorted=False
        ).values
        radius = nearest.amax(-1) + MARGIN
        return cls(radius, rows / (radius[..., None] - nearest).sum(-1).clamp_min(MARGIN))

    def links(self, distances: Tensor, columns: Tensor) -> Tensor:
        """(V, A, columns), from squared distances of that shape and a mask (V, columns)."""
        return (self.radius[..., None] - distances).relu() * self.scale[..., None] * columns[:, None]


def squared_distances(rows: Sequence[Tensor], columns: Sequence[Tensor]) -> Tensor:
    """V of (rows, width) and V of (columns, width) to (V, rows, columns)."""
    products = torch.stack([x @ y.mT for x, y in zip(rows, columns, strict=True)])
    first, second = (torch.stack([(x * x).sum(-1) for x in side]) for side in (rows, columns))
    return (first[:, :, None] + second[:, None] - 2 * products).relu()


class RowGraph(NamedTuple):
    """A symmetric graph with self-loops, normalised by degree."""

    adjacency: Tensor  # (V, A, A), before the loops and the normalisation
    reach: Reach

    @classmethod
    def of(cls, views: Sequence[Tensor], present: Tensor, neighbours: int) -> "RowGraph":
        distances = squared_distances(views, views)
        distances.diagonal(dim1=1, dim2=2).zero_()
        reach = Reach.of(distances, present, present, neighbours)
        links = reach.links(distances, present)
        return cls((links + links.mT) / 2, reach)

    @property
    def gain(self) -> Tensor:
        """(V, A): one over the root of the degree."""
        return (self.adjacency.sum(-1) + 1).rsqrt()

    def spread(self, values: Tensor) -> Tensor:
        """One hop for (V, A, width)."""
        gain = self.gain[:, None]
        sent = values.mT * gain
        return ((sent @ self.adjacency + sent) * gain).mT


class StoredGraph(nn.Module):
    """A graph of training rows that a new row joins alone, leaving the links between them as they are."""

    rows: Tensor  # (A, all the views' widths)
    reach: Tensor  # (2, V, A)
    sent: Tensor  # (2, V, A, width): what each node passes on in the first hop and in the second

    def __init__(self) -> None:
        super().__init__()
        for name in ("rows", "reach", "sent"):
            self.register_buffer(name, torch.empty(0))

    def keep(self, batch: Batch, values: Tensor, bias: Tensor, neighbours: int) -> None:
        """Store the rows of `batch`, with their values (V, A, width) and the bias added between the hops."""
        self.rows = torch.cat(batch.views, 1)
        graph = RowGraph.of([x.double() for x in batch.views], batch.present, neighbours)
        self.reach = torch.stack(graph.reach)
        self.sent = (torch.stack([values, graph.spread(values.double()) + bias]) * graph.gain[..., None]).to(
            values
        )

    def spread_twice(self, batch: Batch, values: Tensor, bias: Tensor, neighbours: int) -> Tensor:
        """Â(Â values + bias) for new rows, with values (V, B, width)."""
        radius, scale = self.reach
        stored = self.rows.double().split([x.shape[1] for x in batch.views], 1)
        # In single precision, rounding would decide between equally distant rows, and it varies with B.
        distances = squared_distances([x.double() for x in batch.views], stored)  # (V, B, A)
        with_self, linkable = pad(distances, (1, 0)), pad(scale > 0, (1, 0), value=True)
        outgoing = Reach.of(with_self, batch.present, linkable, neighbours).links(with_self, linkable)
        incoming = Reach(radius, scale).links(distances.mT, batch.present).mT
        links, loop = ((outgoing[..., 1:] + incoming) / 2).to(values), outgoing[..., :1].to(values) + 1
        gain = (links.sum(-1, keepdim=True) + loop).rsqrt()
        first = gain * (links @ self.sent[0] + loop * gain * values) + bias
        return gain * (links @ self.sent[1] + loop * gain * first)
