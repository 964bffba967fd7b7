import torch
from reference import GOLDEN, LABELS, assert_close, batch_of, tensor

from viewbench.methods import Task
from viewbench.methods.evidential.pml import Pml

OFFICIAL, BATCH = GOLDEN["pml"], batch_of(LABELS)
DIRECTIONS, CONCENTRATION = tensor(OFFICIAL["directions"]), tensor(OFFICIAL["concentration"])


def pml_of(views=(0, 1, 2), **settings):
    pml = Pml(Task((1,) * len(views), 3, 4), width=4, **settings).double()
    pml.prototypes.data = torch.stack(tensor(OFFICIAL["prototypes"]).split(4, 1))[list(views)]
    return pml


def test_training():
    pml = pml_of()
    output = pml.fuse(DIRECTIONS, CONCENTRATION, BATCH.present)
    assert_close(output.log_probs.exp(), OFFICIAL["probabilities_train"])
    assert_close(pml.loss(output, BATCH), OFFICIAL["loss"])


def test_prediction():
    output = pml_of().eval().fuse(3 * DIRECTIONS, CONCENTRATION, BATCH.present)
    assert_close(output.log_probs.exp(), OFFICIAL["probabilities_test"])


def test_a_missing_view_counts_for_nothing():
    masked = (
        pml_of().eval().fuse(DIRECTIONS, CONCENTRATION, BATCH.present & torch.tensor([[1], [0], [1]]).bool())
    )
    without = pml_of((0, 2)).eval().fuse(DIRECTIONS[[0, 2]], CONCENTRATION[[0, 2]], BATCH.present[:2])
    assert_close(masked.log_probs, without.log_probs)


def test_the_ceiling_follows_training_and_folds_what_exceeds_it():
    pml = pml_of(tracking=0.5)
    pml.fuse(DIRECTIONS, CONCENTRATION, BATCH.present)
    assert_close(pml.ceiling, (20 + CONCENTRATION.amax(1)) / 2)  # 13 for the first view
    output = pml.eval().fuse(DIRECTIONS, tensor([[5, 13, 15, 99]] * 3), BATCH.present)
    assert_close(output.signals["concentration"][0], [5, 13, 4.5, 1e-5])


def test_has_the_published_size_on_scene15():
    with torch.device("meta"):
        pml = Pml(Task((20, 59, 40), 15, 3588), **Pml.paper)
    assert round(pml.count_parameters()[0], -5) == 19_100_000
