import torch
from reference import assert_close
from torch import nn

from viewbench.methods.parts.layers import BatchNorm, dropout
from viewbench.methods.parts.views import pair_differences, sum_of_others


def test_batch_norm_equals_pytorchs_on_the_rows_present():
    torch.manual_seed(0)
    x, upstream = (
        (3 * torch.randn(12, 4, dtype=torch.float64) + 5).requires_grad_(),
        torch.randn(8, 4).double(),
    )
    present = torch.arange(12) % 3 > 0
    ours, theirs = BatchNorm(4).double(), nn.BatchNorm1d(4).double()
    outputs = ours(x, present)[present], theirs(x[present])
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(each, x, upstream)[0] for each in outputs))
    assert_close(ours.eval()(x), theirs.eval()(x))


def test_batch_norm_learns_nothing_from_one_row_or_none():
    norm = BatchNorm(2)
    for present in ([True, False], [False, False]):
        assert norm(torch.full((2, 2), 7.0), torch.tensor(present)).isfinite().all()
    assert_close(torch.stack([norm.running_mean, norm.running_var]), [[0, 0], [1, 1]])


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(400, 100)
    dropped = dropout(ones, torch.tensor(0.2), training=True)
    assert_close(dropped.unique(), [0, 1.25])
    assert_close(dropped.mean(), 1, tolerance=0.01)
    assert dropout(ones, torch.tensor(0.2), training=False) is ones


def test_no_dropout_changes_nothing_even_for_the_largest_draw(monkeypatch):
    monkeypatch.setattr(torch, "rand", lambda shape, **_: torch.full(shape, 1 - 2**-24))
    assert_close(dropout(torch.ones(2, 2), torch.tensor(0.0), training=True), torch.ones(2, 2))


def test_a_dominant_view_does_not_cancel_the_others():
    assert sum_of_others(torch.tensor([[1.0], [1e-20], [2e-20]]))[0].item() == torch.tensor(3e-20).item()


def test_pair_differences():
    assert_close(pair_differences(torch.tensor([1.0, 10.0, 100.0]).view(3, 1, 1)).flatten(), [-9, -99, -90])
