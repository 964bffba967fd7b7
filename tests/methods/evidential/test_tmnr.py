import numpy as np
import pytest
import torch
from reference import EVIDENCE, GOLDEN, LABELS, assert_close, batch_of, tensor

from viewbench.methods import Batch, Task, TrainingSet
from viewbench.methods.evidential.tmnr import Tmnr, diagonal_penalty
from viewbench.methods.parts import transitions
from viewbench.methods.parts.dirichlet import dempster, uncertainty
from viewbench.methods.parts.evidential import opinion
from viewbench.methods.parts.transitions import Table, Transition, lazy_adam, step

OFFICIAL = GOLDEN["tmnr"]
MATRICES, NEIGHBOURS = tensor(OFFICIAL["transition"]), torch.tensor(OFFICIAL["neighbours"])  # views first
AFFINITY, OFF = tensor(OFFICIAL["affinity"]).gather(2, NEIGHBOURS), 1 - torch.eye(3)


@pytest.fixture
def tmnr():
    tmnr = Tmnr(Task((1, 1, 1), 3, 4), annealing=50).double()
    tmnr.transitions.copy_(MATRICES.transpose(0, 1))
    tmnr.mean_squares.zero_()
    tmnr.off_squares = (tmnr.transitions * OFF).square().sum((2, 3))
    tmnr.neighbours, tmnr.affinity = NEIGHBOURS.transpose(0, 1), AFFINITY.transpose(0, 1)
    return tmnr


def plain_loss(tmnr, evidence, matrices, epoch):
    """The whole loss by its formulas, with the neighbours' matrices held still."""
    noisy, batch = torch.einsum("vbj,vbjk->vbk", evidence, matrices), batch_of(LABELS, epoch=epoch - 1)
    near = matrices.detach()[torch.arange(3)[:, None, None], NEIGHBOURS]
    apart = (AFFINITY * ((matrices[:, :, None] - near) * OFF).norm(dim=(3, 4))).mean((1, 2))
    diagonal = diagonal_penalty(matrices.diagonal(dim1=2, dim2=3), 1 - uncertainty(noisy), batch)
    across = 3 / 9 * (matrices - matrices.mean(0)).square().sum((0, 2, 3)).mean()
    fit = tmnr.opinion_loss(dempster(noisy), noisy, batch)
    return fit + 0.01 * (diagonal + apart).sum() + 1e4 * (epoch >= 10) * across


def test_noisy_evidence(tmnr):
    noisy, _ = Transition.apply(EVIDENCE.transpose(0, 1), torch.arange(4), 0, None, tmnr.transitions)
    assert_close(noisy.transpose(0, 1), OFFICIAL["noisy_evidence"])
    assert_close(dempster(noisy.transpose(0, 1)), OFFICIAL["fused_noisy_evidence"])


@pytest.mark.parametrize("epoch", [5, 25])
def test_follows_the_gradient_of_the_official_loss(tmnr, epoch):
    evidence, matrices = EVIDENCE.clone().requires_grad_(), MATRICES.clone().requires_grad_()
    loss = plain_loss(tmnr, evidence, matrices, epoch)
    assert_close(loss, OFFICIAL["loss_by_epoch"][str(epoch)], 1e-5)
    of_evidence, of_matrices = torch.autograd.grad(loss, [evidence, matrices])

    tmnr.loss(opinion(dempster(evidence), evidence), batch_of(LABELS, epoch=epoch)).backward()
    assert_close(evidence.grad, of_evidence)
    _, renewal = lazy_adam(1e-3, 1, tensor(epoch))
    assert_close((tmnr.mean_squares / renewal).sqrt().transpose(0, 1), of_matrices.abs())
    moved = (MATRICES - 1e-3 * of_matrices.sign() / renewal.sqrt()).relu()
    assert_close(tmnr.transitions.transpose(0, 1), moved / moved.sum(-1, keepdim=True))
    assert_close(tmnr.off_squares, (tmnr.transitions * OFF).square().sum((2, 3)))


def test_only_the_batchs_rows_and_views_move(tmnr, monkeypatch):
    monkeypatch.setattr(transitions, "CELLS_PER_BLOCK", 1)
    tmnr.affinity = tmnr.affinity * torch.tensor([1, 0, 1])[:, None]
    batch = batch_of([2, 1], epoch=25, present=[[1, 1], [0, 0], [1, 1]])._replace(rows=torch.tensor([3, 1]))
    evidence = (EVIDENCE[:, [3, 1]] * batch.present[..., None]).requires_grad_()
    tmnr.loss(opinion(dempster(evidence), evidence), batch).backward()
    moved = (tmnr.transitions - MATRICES.transpose(0, 1)).abs().amax((2, 3)) > 1e-9
    assert moved.tolist() == [[0, 0, 0], [1, 0, 1], [0, 0, 0], [1, 0, 1]]


def test_one_lazy_step_an_epoch_goes_as_far_as_adam():
    steps, epochs, gradient = 10, 40, tensor([[[[1, -1], [-2, 2]]]])
    table = Table(torch.full_like(gradient, 0.5), torch.zeros_like(gradient), tensor([[0]]))
    dense = table.matrices.clone()
    adam = torch.optim.Adam([dense], lr=1e-3)
    for epoch in range(epochs):
        step(
            table, torch.tensor([0]), table.matrices.clone(), gradient, *lazy_adam(1e-3, steps, tensor(epoch))
        )
        for turn in range(steps):
            dense.grad = gradient * (turn == steps // 2)
            adam.step()
    np.testing.assert_allclose(table.matrices - 0.5, dense - 0.5, rtol=0.05)


def test_neighbours_share_the_label_and_have_the_view():
    x, labels = torch.tensor([[0.0], [0.1], [1.0], [3.0], [0.2]]), torch.tensor([0, 1, 0, 0, 0])
    present = torch.tensor([[1, 1, 1, 1, 0]]).bool()
    tmnr = Tmnr(Task((1,), 2, 5))
    tmnr.prepare(TrainingSet(5, lambda rows: Batch.of([x[rows]], present[:, rows], labels[rows], rows)))
    assert tmnr.neighbours[0, 0].tolist() == [2, 3, 3, 3, 3]
    assert_close(tmnr.affinity[0, 0], (-tensor([1, 9, 9, 9, 9]) / 2).exp())
    assert not tmnr.affinity[[1, 4]].any()


def test_the_matrices_serve_training_only():
    leaves = Task((64, 64, 64), 100, 1280)
    tmnr = Tmnr(leaves, **Tmnr.paper)
    assert tmnr.count_parameters() == (19_500, 3 * 1280 * 100**2)
    assert sum(each.numel() for each in tmnr.state().values()) == 19_500
    assert Tmnr.declines(leaves, {}) is None
    assert "1,251 × 1,251" in Tmnr.declines(leaves._replace(classes=1251), {})
