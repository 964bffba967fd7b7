"""A fitted method together with its scaling: raw rows in, predictions out."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.datasets.scaling import Scaling, is_present
from viewbench.methods import Batch, Method, Output, Settings, Task
from viewbench.training.randomness import seeded

Arrays = dict[str, NDArray[Any]]

CPU = torch.device("cpu")
ROWS_PER_BLOCK = 1024


@dataclass
class Model:
    method: Method
    scalings: Sequence[Scaling]  # one per view

    @property
    def device(self) -> torch.device:
        return self.scalings[0].mean.device

    def batch(self, views: Sequence[Tensor]) -> Batch:
        scaled = [each.apply(x, self.method.scaling) for each, x in zip(self.scalings, views, strict=True)]
        return Batch.of(scaled, torch.stack([is_present(x) for x in views]))

    @torch.inference_mode(False)  # a caller's would forbid the gradients that DUA-Nets predicts by
    @torch.no_grad()
    def __call__(self, views: Sequence[Tensor]) -> Output:
        """views: V of (B, width), raw and on the model's device."""
        return self.method(self.batch(views))

    def blocks(self, views: Sequence[Matrix], rows: Indices | None = None) -> Iterator[list[Tensor]]:
        """`rows` of the views, or all of them, on the model's device a block at a time."""
        rows = np.arange(len(views[0])) if rows is None else rows
        for start in range(0, len(rows), ROWS_PER_BLOCK):
            yield as_tensors([view[rows[start : start + ROWS_PER_BLOCK]] for view in views], self.device)

    def predict(self, views: Sequence[Matrix], rows: Indices | None = None) -> Arrays:
        """`probs` (n, K) and `uncertainty` (n,); if the method has them, `view_weights` and
        `view_predictions`, both (V, n)."""
        parts = [self._summarise(block) for block in self.blocks(views, rows)]
        return {
            name: torch.cat([part[name] for part in parts], 1 if name.startswith("view_") else 0)
            .cpu()
            .numpy()
            for name in parts[0]
        }

    def _summarise(self, views: Sequence[Tensor]) -> dict[str, Tensor]:
        output = self(views)
        if output.log_probs.shape != (wanted := (len(views[0]), self.method.task.classes)):
            raise ValueError(
                f"log_probs has shape {tuple(output.log_probs.shape)}, not (rows, classes) {wanted}"
            )
        if (output.log_probs.logsumexp(-1).abs() > 0.01).any():
            raise ValueError("the probabilities in log_probs do not sum to one; apply log_softmax to logits")
        probs = output.log_probs.contiguous().softmax(-1).float()
        # The other classes' mass, since one minus the top probability rounds to zero for a sure model.
        parts = {"probs": probs, "uncertainty": probs.scatter(1, probs.argmax(1, keepdim=True), 0).sum(1)}
        if output.uncertainty is not None:
            parts["uncertainty"] = output.uncertainty.float()
        if output.view_weights is not None:
            parts["view_weights"] = output.view_weights.float()
        if output.view_log_probs is not None:
            present = torch.stack([is_present(x) for x in views])
            parts["view_predictions"] = output.view_log_probs.argmax(-1).where(present, -1).int()
        return parts

    def state(self) -> Arrays:
        tensors = {f"method/{name}": tensor for name, tensor in self.method.state().items()}
        tensors |= {f"scaling/{view}": torch.stack(each) for view, each in enumerate(self.scalings)}
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}

    def checked_state(self, settings: Settings, views: Sequence[Matrix], rows: Indices) -> Arrays:
        """`state`, once a model restored from it has predicted the first of `rows` as this one does."""
        state = self.state()
        restored = self.restore(type(self.method), self.method.task, settings, state, self.device)
        own, again = (model.predict(views, rows[:8])["probs"] for model in (self, restored))
        if not np.allclose(own, again, atol=1e-4):
            raise ValueError(
                "it predicts differently once stored; keep all that it learns in parameters or buffers"
            )
        return state

    @classmethod
    def restore(
        cls,
        method: type[Method],
        task: Task,
        settings: Settings,
        state: Mapping[str, Any],
        device: torch.device = CPU,
    ) -> "Model":
        """The inverse of `state`. Other arrays in `state` are ignored."""
        with seeded(0, CPU):
            built = method(task, **settings)
        own = {
            name.removeprefix("method/"): array for name, array in state.items() if name.startswith("method/")
        }
        built.restore({name: torch.tensor(array) for name, array in own.items()})
        scalings = [
            Scaling(*torch.tensor(state[f"scaling/{view}"], device=device)) for view in range(task.views)
        ]
        return cls(built.to(device).eval(), scalings)


def as_tensors(arrays: Sequence[NDArray[Any]], device: torch.device) -> list[Tensor]:
    """On a CPU the tensors share the arrays' memory, which may be a read-only map. Nothing writes to them."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return [torch.from_numpy(array).to(device) for array in arrays]
