from typing import Any

import torch
from torch import Tensor, nn

from viewbench.methods import (
    Batch,
    Citation,
    Dial,
    Fidelity,
    Network,
    Output,
    Range,
    Setting,
    Task,
    TrainingSet,
)
from viewbench.methods.parts.layers import BatchNorm, Linear, PerView, log_softmax, recounting, stack_views
from viewbench.methods.parts.losses import nll
from viewbench.methods.parts.view_graph import (
    GraphIsomorphismLayer,
    NodeLinear,
    adjacency,
    view_dissimilarity,
)
from viewbench.methods.parts.views import (
    distribution_uniformity,
    equal_weights,
    mean_over_rows,
    relative_calibration,
    weighted_sum,
)

WIDTH = 128  # of a view's features, when the shared encoder is not used
EMBEDDING = 256
ROWS_TO_RECOUNT = 4096


class AssoDmvc(Network):
    """Gates each view's features by an embedding of how the views relate, then weights their logits.

    The paper and its code describe different networks. `form` chooses: "printed" has heads that end in a
    ReLU; "released" normalises the fused logits and has one weight per view for the whole batch; "default"
    is the released network with the paper's weights per row.
    """

    name, title = "assodmvc", "AssoDMVC"
    citation = Citation(
        "Liang and Lv and Guo and Jiang and Li and Du and Chen",
        "View-Association-Guided Dynamic Multi-View Classification",
        "IJCAI",
        2025,
    )
    fidelity = Fidelity.PAPER
    paper = {
        "scaling": "none",
        "hidden": 0,
        "optimizer": "adam",
        "lr": 1e-3,
        "weight_decay": 1e-5,
        "schedule": "constant",
        "epochs": 200,
        "recount": True,
    }
    ablations = {
        "Modules": {
            "none": {"gate": "none", "weighting": "nw"},
            "dw": {"gate": "none"},
            "rm": {"gate": "embedding", "weighting": "nw"},
            "rm_am": {"weighting": "nw"},
            "rm_dw": {"gate": "embedding"},
            "full": {},
        },
        "Weighting rule": {rule.upper(): {"weighting": rule} for rule in ("avg", "lw", "nw", "dw")},
        "Paper and code": {form: {"form": form} for form in ("printed", "released", "default")},
    }
    training_only = ("relation",)  # the gates are the same for every row, so `finish` stores them

    form = Setting("default", choices=("default", "printed", "released"))
    gate = Setting("adjusted", choices=("adjusted", "embedding", "none"))
    weighting = Setting("dw", choices=("dw", "avg", "lw", "nw"))  # dynamic, average, learned or none
    rows_per_anchor = Setting(10, low=1, sweep=(1, 2, 5, 10, 15))  # the paper's k is n over this
    normalise_distances = Setting(False)
    recount = Setting(False)  # the norms' statistics after training; at a constant rate, running ones lag
    lambda_emb = Dial(1.0, search=Range(0.0, 2.0))

    gates: Tensor  # (V, width)
    mean_uniformity: Tensor  # (V,) over the training rows

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        width, printed = self.hidden or WIDTH, self.form == "printed"
        self.projections = None if self.hidden else PerView(task.widths, width, bias=False)
        self.norms = nn.ModuleList(BatchNorm(task.classes if printed else width) for _ in task.widths)
        self.heads = nn.ModuleList(Linear(width, task.classes, bias=not printed) for _ in task.widths)
        self.fused_norm = None if printed else BatchNorm(task.classes)
        self.learned_weights = nn.Parameter(torch.rand(task.views, 1)) if self.weighting == "lw" else None
        self.relation = None if self.gate == "none" else Relation(task.views, width, self.gate == "adjusted")
        self.register_buffer("gates", torch.ones(task.views, width))
        self.register_buffer("mean_uniformity", torch.ones(task.views))

    def prepare(self, rows: TrainingSet) -> None:
        if self.relation is not None:
            anchors = rows.take(torch.randperm(rows.size)[: max(1, rows.size // self.rows_per_anchor)])
            self.relation.graph = adjacency(view_dissimilarity(rows, anchors, self.normalise_distances))

    def forward(self, batch: Batch) -> Output:
        gates, extras = self.gates, {}
        if self.training and self.relation is not None:
            gates, extras["embeddings"] = self.relation()
        features = self.projections(batch.views) if self.projections else self.encode(batch)  # eq. 5
        gated = [h * gate for h, gate in zip(features, gates, strict=True)]
        logits = stack_views([self._classify(v, h, batch.present[v]) for v, h in enumerate(gated)])  # eq. 7
        view_log_probs = log_softmax(logits)
        uniformity = distribution_uniformity(view_log_probs.exp())  # eq. 8
        weights = self._weights(uniformity, batch.present)
        fused = weighted_sum(logits, weights)  # eq. 10
        if self.fused_norm is not None:
            fused = self.fused_norm(fused).relu()
        signals = {"uniformity": uniformity}
        return Output(log_softmax(fused), view_log_probs, weights, None, gated, signals, extras)

    def _classify(self, view: int, features: Tensor, present: Tensor) -> Tensor:
        if self.form == "printed":
            return self.norms[view](self.heads[view](features), present).relu()
        return self.heads[view](self.norms[view](features, present).relu())

    def _weights(self, uniformity: Tensor, present: Tensor) -> Tensor:
        if self.learned_weights is not None:
            return self.learned_weights * present
        if self.weighting != "dw":
            return equal_weights(present) if self.weighting == "avg" else present.float()
        if self.form == "released":  # the training rows' mean stands in for the test batch's
            means = mean_over_rows(uniformity, present) if self.training else self.mean_uniformity
            uniformity = means[:, None].expand_as(uniformity)
        return relative_calibration(uniformity, present)  # eq. 9

    def loss(self, output: Output, batch: Batch) -> Tensor:
        fit = nll(output.log_probs, batch.labels).mean()  # eq. 13
        if self.relation is None:
            return fit
        embeddings = output.extras["embeddings"]
        unit = embeddings / (embeddings.norm(dim=1, keepdim=True) + 1e-6)
        self_loops = 0 if self.form == "released" else torch.eye(len(unit), device=unit.device)
        return (
            fit + self.lambda_emb * (unit @ unit.T - self.relation.graph - self_loops).square().mean()
        )  # eq. 4

    def finish(self, rows: TrainingSet) -> None:
        if self.relation is not None:
            self.gates = self.relation()[0]
        self._recount(rows)
        if self.form == "released":
            blocks = [(self(block).signals["uniformity"], block.present) for block in rows.blocks()]
            self.mean_uniformity = mean_over_rows(
                *(torch.cat(parts, 1) for parts in zip(*blocks, strict=True))
            )
            self._recount(rows)  # the new weights have moved the fused logits

    def _recount(self, rows: TrainingSet) -> None:
        """The release normalises the test rows by their own statistics. Training rows stand in for them."""
        if self.recount:
            with recounting(self):
                self(rows.take(torch.randperm(rows.size)[:ROWS_TO_RECOUNT]))

    def matrices(self) -> dict[str, Tensor]:
        if self.relation is None:
            return {}
        return {"view graph": self.relation.graph, "view embeddings": self.relation()[1]}


class Relation(nn.Module):
    """From the view graph to one embedding and one gate per view."""

    graph: Tensor  # (V, V)
    nodes: Tensor  # (V, V), random and frozen

    def __init__(self, views: int, width: int, adjust: bool) -> None:
        super().__init__()
        embedding = EMBEDDING if adjust else width
        self.first = GraphIsomorphismLayer(views, WIDTH, embedding)
        self.second = GraphIsomorphismLayer(embedding, WIDTH, embedding)
        adjustment = [NodeLinear(embedding, embedding), NodeLinear(embedding, width)] if adjust else []
        self.adjustment = nn.Sequential(*adjustment)
        self.register_buffer("graph", torch.zeros(views, views))
        self.register_buffer("nodes", torch.randn(views, views))

    def forward(self) -> tuple[Tensor, Tensor]:
        hidden = self.first(self.nodes, self.graph)  # eq. 3
        embeddings = hidden + self.second(hidden, self.graph)
        return self.adjustment(embeddings).sigmoid(), embeddings  # eq. 6
