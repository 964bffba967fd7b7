"""A graph whose nodes are the views, and a network that embeds it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from viewbench.methods.tensors import Batch, TrainingSet

DISTANCES_PER_BLOCK = 2**22  # for each view; all of them together would take gigabytes on large data


def view_dissimilarity(rows: TrainingSet, anchors: Batch, normalise: bool) -> Tensor:
    """(V, V): by how much two views differ, on average, about the distance from a row to an anchor.

    Only rows and anchors that have both views count. `normalise` divides each view's distances by the mean
    distance between its anchors, so that wide views do not stand out.
    """
    views = len(anchors.views)
    units = [torch.cdist(a, a).mean().clamp_min(1e-12) if normalise else 1 for a in anchors.views]
    total, count = anchors.views[0].new_zeros(2, views, views, dtype=torch.float64)
    for block in rows.blocks(max(1, DISTANCES_PER_BLOCK // len(anchors.labels))):
        distances = [
            torch.cdist(x, a) / unit for x, a, unit in zip(block.views, anchors.views, units, strict=True)
        ]
        for u, v in torch.triu_indices(views, views, 1).T.tolist():
            has_row, has_anchor = (
                each.present[[u, v]].all(0).to(distances[u].dtype) for each in (block, anchors)
            )
            total[u, v] += has_row @ (distances[u] - distances[v]).abs_() @ has_anchor
            count[u, v] += has_row.sum() * has_anchor.sum()
    upper = total / count.clamp_min(1)
    return (upper + upper.T).to(anchors.views[0].dtype)


def adjacency(dissimilarity: Tensor) -> Tensor:
    """(V, V): one minus the symmetrically normalised dissimilarity, with an empty diagonal."""
    degree = dissimilarity.sum(1)
    return (1 - (dissimilarity / (degree[:, None] * degree).sqrt()).nan_to_num(0)).fill_diagonal_(0)


class GraphIsomorphismLayer(nn.Module):
    """f((1 + ε) H + A H), where f is two linear layers, each with normalisation and a leaky ReLU."""

    def __init__(self, width: int, hidden: int, out: int) -> None:
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(()))
        self.layers = nn.ModuleList([_NodeLayer(width, hidden), _NodeLayer(hidden, out)])

    def forward(self, nodes: Tensor, graph: Tensor) -> Tensor:
        nodes = (1 + self.epsilon) * nodes + graph @ nodes
        for layer in self.layers:
            nodes = layer(nodes)
        return nodes


class NodeLinear(nn.Module):
    """`nn.Linear` with its matrix stored as (in, out), which is faster for a handful of rows."""

    def __init__(self, width: int, out: int) -> None:
        super().__init__()
        self.matrix, self.bias = _uniform(width, out, bound=width**-0.5), _uniform(out, bound=width**-0.5)

    def forward(self, nodes: Tensor) -> Tensor:
        return nodes @ self.matrix + self.bias


def _uniform(*shape: int, bound: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class _NodeLayer(nn.Module):
    """Normalises over the V nodes in prediction too, since running averages of so few rows are far off."""

    def __init__(self, width: int, out: int) -> None:
        super().__init__()
        self.matrix = _uniform(
            width, out, bound=(6 / width) ** 0.5
        )  # Kaiming's; normalisation removes a bias
        self.weight, self.bias = nn.Parameter(torch.ones(out)), nn.Parameter(torch.zeros(out))

    def forward(self, nodes: Tensor) -> Tensor:
        nodes = nodes @ self.matrix
        centred = nodes - nodes.mean(0)
        return leaky_relu(centred * (centred.square().mean(0) + 1e-5).rsqrt() * self.weight + self.bias)
