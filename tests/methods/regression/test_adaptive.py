from itertools import islice, pairwise

import pytest
import torch
from reference import assert_close, tensor
from solving import clusters, rows_of, solved
from torch.nn.functional import one_hot

from viewbench.methods import Task
from viewbench.methods.regression.awdr import Awdr
from viewbench.methods.regression.ramc import Ramc
from viewbench.methods.regression.ridge import TallRidge, WideRidge

X = tensor([[0, 1, 1], [1, 0, 0], [2, 2, 2], [3, 1, 3], [4, 4, 1], [5, 3, 0]])
SIGNS = 2 * one_hot(torch.tensor([0, 0, 1, 1, 2, 2])).double() - 1


def sweeps(method, form, count, **settings):
    solver = method(Task((2, 1), 3, 6), tolerance=0, **settings)
    return list(islice(solver.sweeps(form(X, (2, 1), 1.0), SIGNS), count))


def objective(method, estimate, relaxed=True, weights=None, exponent=1):
    fitted = X @ estimate.projection + estimate.bias
    errors = (fitted - (SIGNS * (SIGNS * fitted).clamp_min(1) if relaxed else SIGNS)).square().sum(1)
    sizes = torch.stack([part.square().sum() for part in estimate.projection.split([2, 1])])
    penalty = (sizes / (estimate.view_weights if weights is None else weights) ** exponent).sum()
    return (errors if method is Awdr else (errors + 0.1**2).sqrt()).sum() + penalty


@pytest.mark.parametrize("form", [TallRidge, WideRidge])
@pytest.mark.parametrize(
    ("method", "steps", "end"),
    [
        (Awdr, [3.568095, 3.529793, 3.500721], [3.449643, 0.474894]),
        (Ramc, [4.389994, 4.354308, 4.325236], [4.123319, 0.493066]),
    ],
)
def test_worked_example(method, steps, end, form):
    first, *_, last = sweeps(method, form, 200)
    values = [objective(method, first, *each) for each in [(False, 0.5), (True, 0.5), (True, None)]]
    assert_close(torch.stack(values), steps)
    assert_close(torch.stack([objective(method, last), last.view_weights[0]]), end)


def test_the_squared_exponent_descends_too():
    values = [objective(Ramc, each, exponent=2) for each in sweeps(Ramc, TallRidge, 20, exponent=2)]
    assert len(values) == 20
    assert all(after < before for before, after in pairwise(values))


@pytest.mark.parametrize("method", [Awdr, Ramc])
@pytest.mark.parametrize("width", [4, 80])
def test_a_constant_view_is_switched_off(method, width):
    (x,), labels = clusters(3, widths=(width,), noise=0.1)
    views = [x, torch.zeros(60, 2)]
    output = solved(method, views, labels, 4, max_sweeps=5)(rows_of(views))
    assert_close(output.view_weights[:, 0], [1, 0])
    assert_close(output.log_probs.exp(), (5 * one_hot(labels, 4) + 1 / 4) / 6)


def test_declines_only_what_would_not_fit_in_memory():
    assert Awdr.declines(Task((3631,) * 3, 6, 4485), {}) is None
    assert "GiB" in Awdr.declines(Task((1000,) * 5, 1251, 150_000), {})
