import torch
from reference import WORKED_LOGITS, assert_close, batch_of, tensor

from viewbench.contract import toy
from viewbench.methods import Task
from viewbench.methods.weighting.qmf import Qmf, ranking_loss
from viewbench.training.fitting import Order, fit

SHIFTED = WORKED_LOGITS + tensor([10, 5, -2])[:, None, None]  # these become the log-sum-exps


def test_weights_are_a_tenth_of_the_energy_and_may_be_negative():
    output = Qmf(Task((1, 1, 1), 3, 1)).fuse(SHIFTED, batch_of([0]))
    assert_close(output.view_weights[:, 0], [1, 0.5, -0.2])
    assert_close(output.log_probs, (SHIFTED[0] + 0.5 * SHIFTED[1] - 0.2 * SHIFTED[2]).log_softmax(-1))


def test_one_row_has_only_the_cross_entropies_for_its_loss():
    model, batch = Qmf(Task((1, 1, 1), 3, 1)).double(), batch_of([0])
    output = model.fuse(SHIFTED, batch)
    assert_close(model.loss(output, batch), -output.log_probs[0, 0] - tensor(0.7 * 0.6 * 0.1).log())


def test_ranking_tolerates_the_gap_and_skips_pairs_that_lack_the_view():
    confidence, difficulty = tensor([[0.9, 0.2, 0.5]] * 2), tensor([[0.6, 0.4, 1.0]] * 2)
    present = torch.tensor([[True, True, True], [True, True, False]])
    assert_close(
        ranking_loss(confidence, difficulty, present), [0.5 / 3, 0.5]
    )  # 0.7 − 0.2, in the first pair


def test_difficulty_accumulates_and_is_scaled_over_the_rows_that_have_the_view():
    model = Qmf(Task((1,), 2, 4)).double()
    model.has_view[0, 3] = False
    assert_close(model.difficulty(tensor([[0, 0, 0]]), batch_of([0] * 3, views=1)), [[0, 0, 0]])
    model.difficulty(tensor([[1, 1, 6]]), batch_of([0] * 3, views=1))
    assert_close(model.difficulty(tensor([[1, 2]]), batch_of([0] * 2, views=1)), [[0, 0.25]])


def test_a_recorded_step_keeps_adding_to_the_history():
    data = toy(rows=30)
    order = Order(
        Qmf.resolve({"epochs": 25, "lr": 0, "dropout": 0}), 0, torch.arange(30).numpy(), data.labels
    )
    views = list(data.views.values())
    model = fit(Qmf, views, 3, [order])[0].model
    losses = -model([torch.tensor(x) for x in views]).view_log_probs[:, range(30), data.labels]
    assert_close(model.method.history, 25 * losses, 1e-3)
