import torch
from reference import assert_close, batch_of

from viewbench.methods import Batch, Task
from viewbench.methods.feature.embracenet import EmbraceNet, embrace


def test_each_coordinate_comes_from_one_present_view_with_equal_chances():
    torch.manual_seed(0)
    docked = torch.arange(3.0)[:, None, None].expand(3, 2, 30_000)
    fused = embrace(docked, torch.tensor([[True, True], [True, False], [True, True]]))
    shares = torch.stack([(fused == view).float().mean(1) for view in range(3)], 1)
    assert_close(shares, [[1 / 3] * 3, [0.5, 0, 0.5]], tolerance=0.01)
    assert shares[1, 1] == 0


def test_prediction_is_the_mean_of_the_sampled_logits():
    torch.manual_seed(0)
    network = EmbraceNet(Task((2, 3), 3, 1), dropout=0, hidden=8)
    batch = Batch.of([torch.ones(20_000, 2), torch.ones(20_000, 3)], torch.ones(2, 20_000, dtype=torch.bool))
    sampled = network(batch).log_probs.mean(0).log_softmax(0)
    assert_close(network.eval()(batch).log_probs[0], sampled, tolerance=0.01)


def test_view_dropout_leaves_half_of_the_batches_one_present_view_per_row():
    torch.manual_seed(0)
    network, batch = (
        EmbraceNet(Task((1, 1, 1), 2, 1), view_dropout=True),
        batch_of([0], present=[[1], [0], [1]]),
    )
    kept = torch.stack([network.augment(batch).present[:, 0] for _ in range(1000)]).float()
    assert_close(kept.mean(0), [0.75, 0, 0.75], tolerance=0.04)
    assert kept.sum(1).min() == 1
