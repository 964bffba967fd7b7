from typing import Any

from viewbench.methods import Batch, Network, Output, Setting, Task
from viewbench.methods.parts.layers import Linear, log_softmax, stack_views
from viewbench.methods.parts.views import softmax_over_views, weighted_sum


class Attention(Network):
    """Pools the views' features with weights that a learned query gives them, row by row."""

    name, title = "attention", "Attention"

    hidden = Setting(128, low=1)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.key = Linear(self.hidden, self.hidden)
        self.query = Linear(self.hidden, 1, bias=False)  # the softmax would remove a bias
        self.head = Linear(self.hidden, task.classes)

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        scores = stack_views([self.query(self.key(h).tanh()) for h in features]).squeeze(-1)
        weights = softmax_over_views(scores, batch.present)
        fused = weighted_sum(stack_views(features), weights)
        return Output(log_softmax(self.head(fused)), view_weights=weights, embeddings=features)
