import torch
from torch import Tensor

from viewbench.methods import Batch, Settings, Task
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.evidential import Evidential
from viewbench.methods.parts.views import weighted_sum

MOST_COMPARISONS = 2**30  # of two classes, in an epoch


class Dissonance(Evidential):
    """Adds up the views' evidence, discounting a view whose belief is torn between classes."""

    name, title = "dissonance", "Dissonance"
    paper = {**LINEAR_HEADS, "lr": 3e-3}  # it has no paper; this is the recipe of its nearest relatives

    def combine(self, evidence: Tensor, batch: Batch) -> Tensor:
        held = evidence.detach()  # the discount judges the views; it is not something for them to learn
        belief = held / (held.sum(-1, keepdim=True) + self.task.classes)
        return weighted_sum(evidence, 1 - dissonance(belief))

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        if task.views * task.rows * task.classes**2 > MOST_COMPARISONS:
            return (
                f"comparing all pairs of {task.classes:,} classes in {task.rows:,} rows would take too long"
            )
        return None


def dissonance(belief: Tensor) -> Tensor:
    """(V, B, K) to (V, B): Σ_k b_k times its mean balance with the other classes, weighted by their belief.

    The balance 2 min(b_j, b_k) / (b_j + b_k) does not factorise, so every pair must be visited. Turning the
    classes against themselves one place at a time visits each once, and needs no (K, K) tensor.
    """
    own, classes = belief.mT + 1e-20, belief.shape[-1]  # (V, K, B)
    ring = torch.cat([own, own], 1)
    support = torch.zeros_like(ring)  # Σ_j b_j · balance / 2, in two halves
    for shift in range(1, classes // 2 + 1):
        other = ring.narrow(1, shift, classes)
        balance = own.minimum(other).div_(own + other)
        support.narrow(1, 0, classes).add_(balance * other)
        if 2 * shift < classes:  # half a turn meets each pair from both sides by itself
            support.narrow(1, shift, classes).add_(balance.mul_(own))
    rest = (own.sum(1, keepdim=True) - own).clamp_min(1e-6)
    return 2 * (own * support.unflatten(1, (2, classes)).sum(1) / rest).sum(1)
