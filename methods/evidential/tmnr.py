import math
from typing import Any

import torch
from torch import Tensor, nn

from viewbench.methods import Batch, Citation, Dial, Output, Range, Setting, Settings, Task, TrainingSet
from viewbench.methods.evidential.tmc import Tmc
from viewbench.methods.network import LINEAR_HEADS
from viewbench.methods.parts.dirichlet import dempster, uncertainty
from viewbench.methods.parts.transitions import Table, Ties, Transition, lazy_adam
from viewbench.methods.parts.views import mean_over_rows

NEIGHBOURS = 5
WARM_UP = 10  # epochs before the views' matrices are tied together
MOST_ENTRIES = 2**27  # of all the matrices; with their optimiser's state that is 1 GiB
DISTANCES_PER_BLOCK = 2**22


class Tmnr(Tmc):
    """TMC for noisy labels: training passes each row's evidence through its own learned noise matrices."""

    name, title = "tmnr", "TMNR"
    citation = Citation(
        "Xu and Zhang and Guan and Zhao", "Trusted Multi-view Learning with Label Noise", "IJCAI", 2024
    )
    paper = {**LINEAR_HEADS, "lr": 1e-3, "batch_size": 128, "epochs": 100, "annealing": 100}
    training_only = ("transitions", "mean_squares", "off_squares", "neighbours", "affinity")

    beta = Dial(0.01, search=Range(1e-3, 1.0, log=True))  # weight of the diagonal and neighbour penalties
    gamma = Dial(1e4, search=Range(1e2, 1e5, log=True))  # weight of the penalty across views
    matrix_lr = Setting(1e-3, high=0.01)  # the matrices' own, constant, rate

    mean_squares: Tensor
    off_squares: Tensor
    neighbours: Tensor  # (n, V, N) positions of the nearest rows with the same label
    affinity: Tensor  # (n, V, N)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        each, square = (task.rows, task.views), (task.classes, task.classes)
        # Left empty until `prepare`, so that a model restored for prediction never touches this memory.
        self.transitions = nn.Parameter(torch.empty(*each, *square), requires_grad=False)
        self.register_buffer("mean_squares", torch.empty(*each, *square))
        self.register_buffer("off_squares", torch.zeros(each))
        self.register_buffer("neighbours", torch.zeros(*each, NEIGHBOURS, dtype=torch.long))
        self.register_buffer("affinity", torch.zeros(*each, NEIGHBOURS))

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        if (entries := task.rows * task.views * task.classes**2) > MOST_ENTRIES:
            size = f"{task.classes:,} × {task.classes:,}"
            return f"a {size} matrix for every row and view would need {entries * 8 / 2**30:,.1f} GiB"
        return None

    def prepare(self, rows: TrainingSet) -> None:
        self.transitions.copy_(torch.eye(self.task.classes))
        self.mean_squares.zero_()
        labels = torch.cat([block.labels for block in rows.blocks()])
        for label in labels.unique():
            alike = rows.take((labels == label).nonzero()[:, 0])
            for view, (x, present) in enumerate(zip(alike.views, alike.present, strict=True)):
                if len(positions := alike.rows[present]) > 1:
                    distances, nearest = nearest_others(x[present])
                    self.neighbours[positions, view] = positions[nearest]
                    self.affinity[positions, view] = (-distances.square() / 2).exp()

    def loss(self, output: Output, batch: Batch) -> Tensor:
        """All but the penalties in `ties`, which act on the matrices through their gradient alone."""
        steps = math.ceil(self.task.rows / self.batch_size)
        table = Table(self.transitions, self.mean_squares, self.off_squares)
        evidence = output.extras["evidence"].transpose(0, 1)
        results = Transition.apply(
            evidence, batch.rows, *lazy_adam(self.matrix_lr, steps, batch.epoch), *table, *self.ties(batch)
        )
        noisy, diagonal = (each.permute(1, 2, 0).contiguous().mT for each in results)  # (V, B, K)
        fit = self.opinion_loss(dempster(noisy), noisy, batch._replace(epoch=batch.epoch - 1))  # from 0
        return fit + self.beta * diagonal_penalty(diagonal, 1 - uncertainty(noisy), batch).sum()

    def ties(self, batch: Batch) -> Ties:
        """β Σ affinity · ‖off(M − M')‖ / N over neighbours, and γ Σ ‖M − M'‖² / K² over pairs of views."""
        views, rows = self.task.views, len(batch.rows)
        present = batch.present.mT
        view = torch.arange(views, device=present.device)[:, None]
        across = self.gamma * (batch.epoch >= WARM_UP) / (self.task.classes**2 * rows)
        return Ties(
            self.neighbours.index_select(0, batch.rows) * views + view,
            self.affinity.index_select(0, batch.rows) * (self.beta / (self.affinity.shape[-1] * rows)),
            across * (present[:, None] & present[..., None]),
        )


def nearest_others(x: Tensor) -> tuple[Tensor, Tensor]:
    """Distances and positions (rows, N) of each row's nearest others; the farthest repeats if too few."""
    count, found = min(NEIGHBOURS, len(x) - 1), []
    for block in torch.arange(len(x), device=x.device).split(max(1, DISTANCES_PER_BLOCK // len(x))):
        distances = torch.cdist(x[block], x).scatter_(1, block[:, None], torch.inf)
        found.append(distances.topk(count, largest=False))
    columns = [min(place, count - 1) for place in range(NEIGHBOURS)]
    distances, positions = (torch.cat(parts)[:, columns] for parts in zip(*found, strict=True))
    return distances, positions


def diagonal_penalty(diagonal: Tensor, confidence: Tensor, batch: Batch) -> Tensor:
    """(V,): holds M_yy to the row's confidence (V, B), and any other M_kk to class k's in the batch."""
    classes = torch.arange(diagonal.shape[-1], device=diagonal.device)
    labelled = (classes[:, None] == batch.labels) & batch.present[:, None]  # (V, K, B)
    own = confidence[:, None]
    of_class = (own * labelled).sum(-1, keepdim=True) / (labelled.sum(-1, keepdim=True).to(own.dtype) + 1e-5)
    return mean_over_rows((own.where(labelled, of_class) - diagonal.mT).square().sum(1), batch.present)
