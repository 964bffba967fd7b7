from typing import Any

import torch
from torch import Tensor, nn

from viewbench.methods import Batch, Output, Range, Setting, Task, TrainingSet
from viewbench.methods.ours.average_augmented import AverageAugmented
from viewbench.methods.ours.calibration import class_prior
from viewbench.methods.ours.gate import Gate, Opinions
from viewbench.methods.ours.novelty import Novelty
from viewbench.methods.parts.layers import dropout

NOVELTY_ROWS = 4096


class FaultAware(AverageAugmented):
    """Distrusts a view whose reading is unlike the training rows, or whose answer is unlike its peers'.

    The views' classifiers are trained as `average_augmented`'s are. On their own training rows they are
    never wrong, so the gate is fitted afterwards, on the answers of a twin to rows that it has not seen.
    """

    name, title = "fault_aware", "Fault-aware"
    own_backbone = True
    folds = 1
    ablations = {"Defences": {"full": {}, "no_novelty": {"caution": 0}, "no_gate": {"gated": False}}}

    gated = Setting(True)
    caution = Setting(1.0, search=Range(0.25, 4, log=True))  # how fast trust falls with novelty
    swap_weight = Setting(0.4)  # in fitting the gate, of rows with a swapped view against sound ones

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.novelties = nn.ModuleList(Novelty() for _ in task.widths)
        self.gate = Gate(task.views, task.classes)

    def encode(self, batch: Batch) -> list[Tensor]:
        """The shared encoder with features of one length, so that no reading can shout the others down."""
        if self.encoders is None:
            return batch.views
        features = [h.relu() for h in self.encoders(batch.views)]
        bounded = [h * (h.square().mean(-1, keepdim=True) + 1e-3).rsqrt() for h in features]
        return [dropout(h, self.dropout, self.training) for h in bounded]

    def forward(self, batch: Batch) -> Output:
        output = super().forward(batch)
        if self.training:
            return output
        novelty = torch.stack([each(x) for each, x in zip(self.novelties, batch.views, strict=True)])
        output.signals["trust"] = (-self.caution * novelty).exp()
        if self.gated:
            verdict = self.gate(_opinions(output, batch))
            output.log_probs, output.view_weights, output.signals["agreement"] = verdict
        return output

    def finish(self, rows: TrainingSet) -> None:
        sample = rows.take(torch.randperm(rows.size)[:NOVELTY_ROWS])
        for novelty, x, present in zip(self.novelties, sample.views, sample.present, strict=True):
            assert isinstance(novelty, Novelty)
            novelty.fit(x[present])
        self.gate.prior = class_prior(sample.labels, self.task.classes)

    def select(self, held_out: Output, batch: Batch) -> None:
        self.gate.fit(_opinions(held_out, batch), batch.labels, self.swap_weight)

    def count_parameters(self) -> tuple[int, int]:
        return sum(tensor.numel() for tensor in self.state().values()), 0


def _opinions(output: Output, batch: Batch) -> Opinions:
    assert output.view_log_probs is not None
    return Opinions(output.view_log_probs, output.signals["trust"], batch.present)
