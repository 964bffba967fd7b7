"""Every clause of the contract can fail."""

import itertools
from pathlib import Path

import pytest
import torch
from command_line import viewbench
from torch import nn

from viewbench import contract
from viewbench.methods import LateFusion, Output
from viewbench.methods.parts.views import equal_weights, weighted_sum
from viewbench.training import feed

EXAMPLE = Path(__file__).parents[2] / "examples" / "entropy_gate.py"
COUNTER = itertools.count()


class Sound(LateFusion):
    name = "sound"

    def fuse(self, logits, batch):
        return Output(self.spoil(weighted_sum(logits, equal_weights(batch.present)), batch).log_softmax(-1))

    def spoil(self, fused, batch):
        return fused


def spoiled(spoil=Sound.spoil, on_build=lambda self: None, **members):
    def build(self, task, **settings):
        Sound.__init__(self, task, **settings)
        on_build(self)

    return type("Spoiled", (Sound,), {"spoil": spoil, "__init__": build, **members})


def drifting(self):
    nn.init.constant_(self.heads[0].weight[0], next(COUNTER) / 100)


BREACHES = {
    contract.learns: spoiled(lambda self, fused, batch: 0 * fused),
    contract.copes_with_missing_views: spoiled(lambda self, fused, batch: fused / batch.present[0, :, None]),
    contract.takes_any_views_and_classes: spoiled(lambda self, fused, batch: fused[:, :3]),
    contract.runs_its_published_recipe: spoiled(on_build=lambda self: self.encoders[0], paper={"hidden": 0}),
    contract.has_gradients: spoiled(on_build=lambda self: setattr(self, "idle", nn.Parameter(torch.ones(1)))),
    contract.is_repeatable: spoiled(on_build=drifting),
    contract.ignores_its_stack_mates: spoiled(on_build=drifting),
    contract.predicts_rows_apart: spoiled(lambda self, fused, batch: fused - fused.mean(0)),
    contract.can_be_stored: spoiled(
        lambda self, fused, batch: fused * getattr(self, "heat", 1),
        finish=lambda self, rows: setattr(self, "heat", 2),
    ),
}


@pytest.mark.parametrize("clause", BREACHES, ids=lambda clause: clause.__name__)
def test_a_breach_is_caught(clause):
    assert contract.violation(BREACHES[clause], clause)


def test_scaling_by_all_rows_is_caught(monkeypatch):
    honest = feed.Scaling.fit
    monkeypatch.setattr(
        feed.Scaling, "fit", lambda view, rows, kind: honest(view, torch.arange(len(view)), kind)
    )
    assert "differ" in contract.violation(Sound, contract.never_sees_test_rows)


def test_check_passes_the_example_and_names_a_breach(tmp_path):
    assert viewbench("check", EXAMPLE).stdout.count("  ok  ") == len(contract.CLAUSES)
    (tmp_path / "bad.py").write_text(
        EXAMPLE.read_text().replace("(logits, weights)", "(logits - logits.mean(1, True), weights)")
    )
    assert "FAIL  Predicts a row the same" in viewbench("check", tmp_path / "bad.py", status=1).stdout
