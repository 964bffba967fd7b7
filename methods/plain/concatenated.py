"""The base class of the plain classifiers."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor

from viewbench.methods import Batch, Citation, Output, Solver, Task, TrainingSet


class Concatenated(Solver):
    """Sees one matrix, in which a missing view holds its mean, and only the classes that training has."""

    citation = Citation("Pedregosa and others", "Scikit-learn: Machine Learning in Python", "JMLR", 2011)
    learned: ClassVar[tuple[str, ...]]  # the buffers that `learn` fills

    seen: Tensor  # the classes among the training rows

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        for name in ("seen", *self.learned):
            self.register_buffer(name, torch.empty(0))

    def learn(self, x: Tensor, labels: Tensor, rows: TrainingSet) -> None:
        """Fit x (n, D) to labels (n,), which count through `seen`. Both are on the CPU."""
        raise NotImplementedError(f"{type(self).__name__} does not define learn")

    def logits(self, x: Tensor) -> Tensor:
        """(B, D) to (B, seen classes)."""
        raise NotImplementedError(f"{type(self).__name__} does not define logits")

    def fit(self, rows: TrainingSet) -> None:
        batch = rows.whole()
        self.seen, labels = batch.labels.unique(return_inverse=True)
        self.learn(torch.cat(batch.views, 1).cpu(), labels.cpu(), rows)
        self.to(labels.device)

    def forward(self, batch: Batch) -> Output:
        known = self.logits(torch.cat(batch.views, 1)).log_softmax(1)
        unseen = -math.log(self.task.rows * self.task.classes)  # all of them together: less than one row in n
        log_probs = known.new_full((len(known), self.task.classes), unseen).index_copy(1, self.seen, known)
        return Output(log_probs.log_softmax(1))
