import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from viewbench.methods.ours.calibration import Calibration
from viewbench.methods.ours.distances import city_block, distances
from viewbench.methods.ours.kernel_ridge import KernelRidge, solve
from viewbench.methods.ours.view_kernel import ViewKernel
from viewbench.training.fitting import Order, fit


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def fitted(views, labels, clusters=None, **changes):
    order = Order(KernelRidge.resolve(changes), 0, np.arange(len(labels)), labels, clusters=clusters)
    return fit(KernelRidge, views, labels.max() + 1, [order])[0].model


@pytest.mark.parametrize(
    ("rows", "others", "width"), [(1, 50, 200), (16, 3, 128), (150, 301, 130), (40, 9, 3)]
)
def test_tiled_city_block_distances_are_exact(rows, others, width):
    x, y = torch.randn(rows, width), torch.randn(others, width)
    torch.testing.assert_close(city_block(x, y), (x[:, None] - y).abs().sum(-1))


@pytest.mark.parametrize("size", [1, 3])
def test_held_out_scores_are_those_of_a_fit_without_the_row_and_its_cluster(size):
    x, targets, ridge = torch.randn(12, 4).double(), torch.randn(12, 3).double(), torch.tensor(0.3)
    kernel = (-torch.cdist(x, x)).exp()
    clusters = torch.arange(12) // size
    held_out = solve(kernel, targets, ridge, clusters[:, None] == clusters if size > 1 else None)[1]
    for row in range(12):
        rest = clusters != clusters[row]
        coefficients = torch.linalg.solve(kernel[rest][:, rest] + ridge * torch.eye(12 - size), targets[rest])
        torch.testing.assert_close(held_out[row], kernel[row, rest] @ coefficients)
    assert torch.autograd.gradcheck(lambda k: solve(k + k.T, targets, ridge)[1], kernel.requires_grad_())


def test_the_kernel_is_positive_with_missing_views_and_the_same_at_prediction():
    apart = [distances(x, x) for x in torch.randn(3, 30, 5)]
    present, kernel = torch.rand(3, 30) < 0.7, ViewKernel(3)
    present[2] = False
    among = kernel.among_landmarks(apart, present)
    assert torch.linalg.eigvalsh(among).min() > -1e-5
    torch.testing.assert_close(among, among.T)
    torch.testing.assert_close(kernel(apart, present), among)


def test_nystrom_nears_the_exact_solution():
    labels = np.arange(150) % 3
    views = [(torch.randn(150, 3) + one_hot(torch.tensor(labels))).numpy() for _ in range(2)]
    exact, near = (fitted(views, labels, landmarks=count, search_steps=0) for count in (150, 149))
    assert len(near.method.kept) == 149
    assert np.abs(exact.predict(views)["probs"] - near.predict(views)["probs"]).mean() < 0.01


def test_wide_noise_earns_no_confidence():
    """With more columns than rows, centred labels would let leave-one-out read a row's label off the rest."""
    model = fitted([torch.randn(60, 500).numpy()], np.arange(60) % 2)
    assert model.predict([torch.randn(200, 500).numpy()])["probs"].max(1).mean() < 0.65


@pytest.mark.parametrize("landmarks", [300, 200])
def test_near_copies_within_a_group_earn_no_confidence_on_new_groups(landmarks):
    groups = np.arange(300) // 5
    views = [(torch.randn(60, 8)[groups] + 0.05 * torch.randn(300, 8)).numpy()]
    models = [fitted(views, groups % 2, clusters, landmarks=landmarks) for clusters in (groups, None)]
    new = [torch.randn(200, 8).numpy()]
    told, untold = (model.predict(new)["probs"].max(1).mean() for model in models)
    assert told < 0.65 < untold


def test_the_search_turns_down_a_view_of_noise():
    labels = np.arange(200) % 2
    views = [torch.randn(200, 2).numpy() + np.float32(labels[:, None]) * 1.5, torch.randn(200, 2).numpy()]
    signal, noise = fitted(views, labels).method.kernel.own[:, 0]
    assert signal > noise


def test_calibration_recovers_small_classes_from_scores_shrunk_to_the_prior():
    prior, evidence = torch.tensor([0.7, 0.2, 0.1]), torch.randn(4000, 3) / 2
    truth, scores = (evidence + prior.log()).softmax(1), prior + evidence / 20
    calibration = Calibration(3)
    calibration.fit(scores, torch.multinomial(truth, 1)[:, 0])
    assert scores.argmax(1).unique().tolist() == [0]
    assert calibration(scores).argmax(1).unique().tolist() == [0, 1, 2]
    assert (calibration(scores).exp() - truth).abs().mean() < 0.02


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_it_takes_constant_absent_repeated_and_far_off_views(scaling):
    labels = np.arange(120) % 2
    far_off = np.tile(1000 + torch.randn(60, 4).numpy() + np.float32(labels[:60, None]) * 4, (2, 1))
    views = [far_off, np.ones((120, 1), np.float32), np.full((120, 3), np.nan, np.float32)]
    assert (fitted(views, labels, scaling=scaling).predict(views)["probs"].argmax(1) == labels).all()
