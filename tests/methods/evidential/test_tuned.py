import pytest
import torch
from reference import EVIDENCE, GOLDEN, LABELS, assert_close, batch_of, tensor

from viewbench.methods import Batch, Task
from viewbench.methods.evidential.tuned import Tuned, mean_cosines, pruned, regulariser, view_weights
from viewbench.methods.parts.evidential import opinion
from viewbench.methods.parts.row_graph import RowGraph, StoredGraph

OFFICIAL, TASK, BATCH = GOLDEN["tuned"], Task((1, 1, 1), 3, 4), batch_of(LABELS)
POINTS, ALL = tensor(OFFICIAL["graph_points"]), torch.ones(1, 5, dtype=torch.bool)


def normalised(adjacency):
    looped = adjacency + torch.eye(len(adjacency))
    return looped / (looped.sum(0) * looped.sum(1, keepdim=True)).sqrt()


@pytest.mark.parametrize(("threshold", "official"), [(0.7, OFFICIAL), (0.87, OFFICIAL["threshold_0_87"])])
def test_fusion(threshold, official):
    edges = pruned(mean_cosines([(EVIDENCE, BATCH.present)]), threshold)
    assert_close(edges[[0, 0, 1], [1, 2, 2]], official["edge_weights"])
    assert_close(Tuned(TASK, threshold=threshold).combine(EVIDENCE, BATCH), official["fused_evidence"])


def test_loss():
    assert_close(regulariser(EVIDENCE, BATCH.present), OFFICIAL["regulariser"])
    tuned = Tuned(TASK)
    output = opinion(tuned.combine(EVIDENCE, BATCH), EVIDENCE)
    for epoch, loss in OFFICIAL["loss_by_epoch"].items():
        assert_close(tuned.loss(output, batch_of(LABELS, epoch=int(epoch) - 1)), loss)


def test_a_missing_view_drops_its_pairs():
    weights = view_weights(torch.ones(3, 3), torch.tensor([[1, 1, 0], [1, 0, 1], [1, 1, 0]]).bool())
    assert_close(weights.T, [[1 / 6, 1 / 4, 1 / 4], [1 / 4, 0, 1 / 4], [0, 1 / 2, 0]])


def test_graph():
    assert_close(RowGraph.of([POINTS], ALL, 3).adjacency[0], OFFICIAL["graph_adjacency"])


@pytest.mark.parametrize("neighbours", [2, 20])
def test_rows_without_the_view_are_outside_its_graph(neighbours):
    masked = RowGraph.of([POINTS], torch.tensor([[0, 1, 1, 1, 1]]).bool(), neighbours).adjacency[0]
    assert_close(masked[1:, 1:], RowGraph.of([POINTS[1:]], ALL[:, 1:], neighbours).adjacency[0])
    assert not masked[0].any()


def test_hopping_with_k_columns_is_the_published_convolution():
    tuned = Tuned(Task((2,), 3, 5), hidden=0, neighbours=3).double()
    graph = normalised(tensor(OFFICIAL["graph_adjacency"]))
    [convolution] = tuned.convolutions
    linked = convolution.second(graph @ convolution.first(graph @ POINTS))
    expected = torch.nn.Softplus()(torch.stack([tuned.heads[0](POINTS), linked])).mean(0)
    assert_close(tuned(Batch.of([POINTS], ALL)).extras["fused"], expected / 2)


def test_a_new_row_joins_the_stored_graph_by_the_rule_that_built_it():
    values, bias, stored = POINTS[None].cos(), tensor([[[0.3, -0.2]]]), StoredGraph()
    stored.keep(Batch.of([POINTS], ALL), values, bias, 3)
    new = stored.spread_twice(Batch.of([tensor([[3, 2]])], ALL[:, :1]), tensor([[[1, 2]]]), bias, 3)

    # Its squared distances are 13, 8, 9, 1 and 5, and the stored radii are 10, 5, 10, 10 and 25.
    outgoing, incoming = tensor([0, 0, 0, 7, 3]) / 18, tensor([0, 0, 1 / 21, 9 / 15, 20 / 45])
    old = tensor(OFFICIAL["graph_adjacency"])
    links, loop = (outgoing + incoming) / 2, 1 + 8 / 18
    degree = links.sum() + loop
    links = links / (degree * (old.sum(1) + 1)).sqrt()
    first = links @ values + loop / degree * tensor([1, 2]) + bias
    assert_close(new, links @ (normalised(old) @ values + bias) + loop / degree * first)
