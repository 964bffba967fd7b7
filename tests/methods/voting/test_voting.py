import numpy as np
import torch
from reference import WORKED_LOGITS, assert_close, batch_of

from viewbench.contract import toy
from viewbench.datasets.dataset import Dataset
from viewbench.datasets.splits import outer_splits
from viewbench.methods import Output, Task
from viewbench.methods.voting.bv import BestView
from viewbench.methods.voting.mr import MaximumRule
from viewbench.methods.voting.ssv import SimpleSoftVoting
from viewbench.planning.jobs import Partition
from viewbench.training.fitting import fit

TASK = Task((1, 1, 1), classes=3, rows=1)


def probs(network, present=None, logits=WORKED_LOGITS):
    return network.fuse(logits, batch_of([0], len(logits), present=present)).log_probs.exp()[0]


def test_soft_voting_averages_probabilities_of_the_views_present():
    assert_close(probs(SimpleSoftVoting(TASK)), [1.4 / 3, 0.6 / 3, 1 / 3])
    assert_close(probs(SimpleSoftVoting(TASK), [[1], [1], [0]]), [0.65, 0.25, 0.1])


def test_the_maximum_rule_follows_the_most_confident_view_present():
    assert_close(probs(MaximumRule(TASK)), [0.1, 0.1, 0.8])
    assert_close(probs(MaximumRule(TASK), [[1], [1], [0]]), [0.7, 0.2, 0.1])


def test_the_maximum_rule_tells_saturated_views_apart():
    assert probs(MaximumRule(TASK), logits=torch.tensor([[[30.0, 0, 0]], [[0, 40.0, 0]]])).argmax() == 1


def test_the_best_view_is_ranked_by_accuracy_then_loss():
    network, held_out = BestView(TASK), WORKED_LOGITS[[2, 1, 0]]
    network.select(Output(held_out[0], held_out), batch_of([0]))
    assert network.rank.tolist() == [2, 1, 0]
    assert_close(probs(network), [0.1, 0.1, 0.8])
    assert_close(probs(network, [[1], [1], [0]]), [0.6, 0.3, 0.1])


def test_the_best_view_is_not_the_one_that_memorises_its_training_rows():
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    data = Dataset.from_arrays(
        [rng.normal(size=(150, 200)), labels[:, None] + 0.4 * rng.normal(size=(150, 1))], labels
    )
    partition = Partition.of(data, "holdout", 0, 0, outer_splits(data, "holdout", 0)[0])
    [fitted] = fit(
        BestView,
        list(data.views.values()),
        3,
        [partition.order(data, BestView, BestView.resolve({"epochs": 40}))],
    )
    assert fitted.model.method.rank.tolist() == [1, 0]


def test_no_view_classifier_learns_from_another_view():
    data = toy()
    partition = Partition.of(data, "holdout", 0, 0, outer_splits(data, "holdout", 0)[0])
    order = partition.order(data, SimpleSoftVoting, SimpleSoftVoting.resolve({"epochs": 3}))
    first, *others = data.views.values()
    heads = [
        fit(SimpleSoftVoting, [first, *rest], 3, [order])[0].model.method.heads
        for rest in (others, [-x for x in others])
    ]
    assert heads[0][0].weight.equal(heads[1][0].weight)
    assert not heads[0][1].weight.equal(heads[1][1].weight)


def test_a_subclass_of_a_rule_is_trained_as_itself():
    class Changed(SimpleSoftVoting):
        name = "changed"

    assert BestView.trained_as() is SimpleSoftVoting.trained_as()
    assert Changed.trained_as() is Changed
