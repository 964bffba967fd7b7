"""Base classes of the methods that the harness trains by gradient."""

from typing import Any

from torch import Tensor

from viewbench.methods.base import Method
from viewbench.methods.parts.layers import PerView, dropout, stack_views
from viewbench.methods.parts.losses import nll, view_nll
from viewbench.methods.settings import Dial, Range, Setting, Settings
from viewbench.methods.tensors import Batch, Output, Task, TrainingSet

LINEAR_HEADS: Settings = {
    "scaling": "minmax",
    "hidden": 0,
    "optimizer": "adam",
    "weight_decay": 1e-5,
    "schedule": "constant",
    "batch_size": 200,
    "epochs": 500,
}
"""The recipe that most of the papers share, less the learning rate."""


class Network(Method):
    """A plain PyTorch model with a loss. It is written for one model, and trained in a stack of many.

    The defaults below are the `fair` protocol's recipe.
    """

    hidden = Setting(128)  # width of each view's encoder; 0 for none
    dropout = Dial(0.2, high=0.95, search=Range(0.0, 0.5))
    optimizer = Setting("adamw", choices=("adamw", "adam"))
    lr = Dial(5e-3, search=Range(3e-4, 3e-2, log=True))
    weight_decay = Dial(0.01, search=Range(1e-6, 0.3, log=True))
    schedule = Setting("cosine", choices=("cosine", "constant", "steps"))
    clip_norm = Setting(0.0)  # cap on a model's gradient norm; 0 for none
    batch_size = Setting(128, low=2)
    epochs = Setting(100, low=1)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.encoders = PerView(task.widths, self.hidden) if self.hidden else None
        self.feature_widths = (self.hidden,) * task.views if self.hidden else task.widths

    def encode(self, batch: Batch) -> list[Tensor]:
        """Each view through the shared backbone: V of (B, feature width)."""
        if self.encoders is None:
            return batch.views
        return [dropout(h.relu(), self.dropout, self.training) for h in self.encoders(batch.views)]

    def loss(self, output: Output, batch: Batch) -> Tensor:
        """Cross-entropy of the fused prediction, plus the mean of the views' own where there are any."""
        fused = nll(output.log_probs, batch.labels).mean()
        if output.view_log_probs is None:
            return fused
        return fused + view_nll(output.view_log_probs, batch).mean()

    def prepare(self, rows: TrainingSet) -> None:
        """Before training: fill buffers that depend on the training rows."""

    def augment(self, batch: Batch) -> Batch:
        """Before each step: the batch to train on."""
        return batch

    def after_step(self, batch: Batch) -> None:
        """After each step: change parameters or buffers in place, with no gradient."""

    def finish(self, rows: TrainingSet) -> None:
        """After training, in evaluation mode: fix what prediction takes from the training rows."""

    def select(self, held_out: Output, batch: Batch) -> None:
        """If `folds` is set: choose by how a twin, trained without `batch`, predicted it."""

    @classmethod
    def search_space(cls, settings: Settings) -> dict[str, Range | tuple[Any, ...]]:
        space = super().search_space(settings)
        if not settings["hidden"]:
            space.pop("dropout", None)
        if settings["optimizer"] == "adam":  # decay inside the gradient acts far more strongly
            space["weight_decay"] = Range(1e-7, 1e-3, log=True)
        return space


class LateFusion(Network):
    """One classifier per view. A subclass says how to `fuse` their logits."""

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.heads = PerView(self.feature_widths, task.classes)

    def forward(self, batch: Batch) -> Output:
        features = self.encode(batch)
        logits = self.heads(features)
        output = self.fuse(stack_views(logits), batch)
        output.embeddings = features if self.hidden else logits
        return output

    def fuse(self, logits: Tensor, batch: Batch) -> Output:
        """Combine logits (V, B, K), ignoring the views that `batch.present` rules out."""
        raise NotImplementedError(f"{type(self).__name__} does not define fuse")
