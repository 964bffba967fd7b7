import pytest
import torch
from reference import assert_close
from solving import clusters, rows_of, solved

from viewbench.methods import Task
from viewbench.methods.feature.duanets import LEAST_VARIANCE, DuaNets, Observed, Perceptron

VIEWS, LABELS = clusters(3, widths=(12, 20), noise=0.3)


@pytest.fixture(scope="module")
def model():
    return solved(DuaNets, VIEWS, LABELS, 3, epochs=60, hidden=16, latent=4, lr=0.03).requires_grad_(False)


def observed(model, batch):
    return [Observed(*each) for each in zip(model.decoders, batch.views, batch.present, strict=True)]


def test_the_loss_is_the_gaussian_likelihood(model):
    codes = model.vote.points.float()
    normal = torch.distributions.Normal(model.decoders[1](codes), (model.noises[1](codes) / 2).exp())
    expected = -normal.log_prob(VIEWS[1]).mean(1) - torch.tensor(2 * torch.pi).log() / 2
    assert_close(model.losses(codes, VIEWS, with_noise=True)[1], expected, 1e-5)


@pytest.mark.parametrize("width", [3, 40])
def test_the_reduced_error_is_the_full_one(width):
    decoder, (codes, x) = Perceptron([4, 8], width).double().eval(), clusters(2, 5, (4, width))[0]
    view, codes = Observed(decoder, x, torch.ones(5)), codes.double()
    full = ((decoder(codes) - x).square().mean(1) + LEAST_VARIANCE).log()
    assert_close(view.log_variance(codes), full)
    assert_close(view.log_variances(codes).diagonal(), full)


def test_encoding_improves_on_every_training_code(model):
    views = observed(model, rows_of([x.flip(1) for x in VIEWS]))
    best_start = sum(view.log_variances(model.vote.points) for view in views).amin(1)
    codes = model.encode(views)
    assert (sum(view.log_variance(codes) for view in views) < best_start).all()


def test_a_code_owes_nothing_to_other_rows_or_to_a_missing_view(model):
    present = torch.tensor([[True], [False]])
    together, alone = (
        rows_of(VIEWS, present.expand(2, 60)),
        rows_of([VIEWS[0][:1], VIEWS[1][:1] + 9], present),
    )
    assert_close(model.encode(observed(model, alone)), model.encode(observed(model, together))[:1], 1e-9)


def test_a_corrupted_view_loses_its_weight(model):
    assert model(rows_of([VIEWS[0], 3 * VIEWS[1].flip(1)])).view_weights[1].max() < 0.1


def test_the_published_networks_have_the_known_size():
    built = DuaNets(Task((7,), 2, 10), **DuaNets.resolve({}, "paper"))
    body = 1024 * 20 + 528_896 - (1024 + 512)  # no bias before a normalisation
    assert built.count_parameters() == (body + 513 * 7, body + 513)
