from typing import Any

from viewbench.methods import Batch, Network, Output, Task
from viewbench.methods.parts.layers import Linear, join, log_softmax


class Concat(Network):
    """One linear classifier on the views' features, side by side. A missing view's features are zero."""

    name, title = "concat", "Concatenation"

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.head = Linear(sum(self.feature_widths), task.classes)

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        joined = join([h * has[:, None] for h, has in zip(features, batch.present, strict=True)], -1)
        return Output(log_softmax(self.head(joined)), embeddings=features if self.hidden else ())
