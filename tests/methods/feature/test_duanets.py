import pytest
import torch
from reference import assert_close
from solving import clusters, rows_of, solved

from viewbench.methods import Task
from viewbench.methods.feature.duanets import DuaNets, Observed, ViewModel

VIEWS, LABELS = clusters(3, noise=0.3)


@pytest.fixture(scope="module")
def model():
    return solved(DuaNets, VIEWS, LABELS, 3, epochs=30, hidden=16, latent=4)


@pytest.mark.parametrize("width", [3, 40])
def test_the_reduced_loss_is_the_full_one(width):
    view, codes, x = ViewModel([4, 8], width).double().eval(), *clusters(2, 5, (4, width))[0]
    observed, full = Observed(view, x, torch.ones(5)), view.loss(codes.double(), x)
    assert_close(observed.loss(codes.double()), full)
    assert_close(observed.losses(codes.double()).diagonal(), full)


def test_encoding_improves_on_every_training_code(model):
    batch = rows_of([x.flip(1) for x in VIEWS])
    views = [Observed(*each) for each in zip(model.views, batch.views, batch.present, strict=True)]
    with torch.no_grad():
        best_start = sum(view.losses(model.vote.points) for view in views).amin(0)
        assert (sum(view.loss(model.encode(batch)) for view in views) < best_start).all()


def test_a_code_owes_nothing_to_other_rows_or_to_a_missing_view(model):
    present = torch.tensor([[True], [False]])
    together = model.encode(rows_of(VIEWS, present.expand(2, 60)))
    assert_close(model.encode(rows_of([VIEWS[0][:1], VIEWS[1][:1] + 9], present)), together[:1], 1e-9)


def test_the_published_networks_have_the_known_size():
    built = DuaNets(Task((7,), 2, 10), **DuaNets.resolve({}, "paper"))
    unbiased = 1024 * 20 + 528_896 - (1024 + 512)  # no bias before a normalisation
    assert built.count_parameters() == (2 * unbiased + 513 * (7 + 1), 0)
