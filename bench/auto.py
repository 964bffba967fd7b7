"""`auto`: an ensemble of other methods. It needs the trainer, so it cannot live among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from viewbench.datasets.dataset import Indices, Matrix
from viewbench.datasets.scaling import Scaling
from viewbench.methods import Batch, Method, Output, Setting, Settings, Solver, Task, TrainingSet
from viewbench.methods.ours.ensemble import blend, greedy_weights
from viewbench.methods.ours.kernel_ridge import KernelRidge
from viewbench.methods.plain.forest import Forest
from viewbench.methods.plain.logistic import Logistic
from viewbench.methods.weighting.average import Average
from viewbench.training.fitting import Order, fit
from viewbench.training.model import Model

PORTFOLIO: Mapping[type[Method], Settings] = {
    Average: {},
    KernelRidge: {"search_rows": 512, "search_steps": 10},
    Logistic: {},
    Forest: {"trees": 100},
}


class Auto(Solver):
    """A weighted ensemble of a network, a kernel, a linear model and a forest, chosen on out-of-fold rows."""

    name, title = "auto", "Auto"
    folds = 4

    scaling = Setting("none", choices=("standard", "minmax", "none"))  # each member then scales for itself
    epochs = Setting(100, low=1)  # of the network
    validation_rows = Setting(500, low=1)  # no further fold is fitted once this many rows are validated

    weights: Tensor  # (portfolio,), on the members' log-probabilities

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.members = nn.ModuleDict()  # those with weight, in the portfolio's order
        self.register_buffer("weights", torch.zeros(len(PORTFOLIO)))

    def forward(self, batch: Batch) -> Output:
        views = with_gaps(batch)
        log_probs = torch.stack([member(views) for member in self.members.values()])
        return Output(blend(log_probs, self.weights[self.weights > 0]))

    def fit(self, rows: TrainingSet) -> None:
        batch = rows.whole()
        views, labels = [x.cpu().numpy() for x in with_gaps(batch)], batch.labels.cpu().numpy()
        clusters = None if rows.clusters is None else rows.clusters.numpy()
        whole = Order({}, int(torch.randint(2**31, ())), np.arange(rows.size), labels, clusters=clusters)
        folds = choose_folds(rows.folds, self.validation_rows)
        inner = [replace(whole.on(train), seed=whole.seed + n) for n, (train, _) in enumerate(folds, 1)]

        def fitted(method: type[Method], orders: Sequence[Order]) -> list[Model]:
            orders = [replace(order, settings=self._settings_of(method)) for order in orders]
            return [each.model for each in fit(method, views, self.task.classes, orders, batch.labels.device)]

        willing = [each for each in PORTFOLIO if not each.declines(self.task, self._settings_of(each))]
        held_out = {method: out_of_fold(fitted(method, inner), views, folds) for method in willing}
        self._weigh(held_out, torch.from_numpy(np.concatenate([labels[test] for _, test in folds])))
        for method in self._chosen(self.weights):
            [model] = fitted(method, [whole])
            scalings = torch.cat([torch.stack(each) for each in model.scalings], 1)
            self.members[method.name] = Member(model.method, scalings)

    def _weigh(self, held_out: Mapping[type[Method], Tensor], labels: Tensor) -> None:
        """From each member's log-probabilities (rows, K). A member that diverged gets no weight."""
        sound = {method: each for method, each in held_out.items() if each.isfinite().all()}
        if not sound:
            raise ValueError("every member of the ensemble diverged")
        places = [list(PORTFOLIO).index(method) for method in sound]
        self.weights[places] = greedy_weights(torch.stack([*sound.values()]), labels).to(self.weights.device)

    def _chosen(self, weights: Tensor) -> list[type[Method]]:
        return [method for method, weight in zip(PORTFOLIO, weights, strict=True) if weight > 0]

    def _settings_of(self, method: type[Method]) -> Settings:
        passed_on = {"epochs": self.epochs} if "epochs" in method.declarations() else {}
        return method.resolve({**PORTFOLIO[method], **passed_on})

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.members = nn.ModuleDict(
            {
                method.name: Member(method(self.task, **self._settings_of(method)), torch.empty(0))
                for method in self._chosen(state["weights"])
            }
        )
        super().restore(state)

    def count_parameters(self) -> tuple[int, int]:
        members = [member.method for member in self.members.values() if isinstance(member, Member)]
        return sum(member.count_parameters()[0] + 1 for member in members), 0


class Member(nn.Module):
    """A `Model` as a module, so that it is stored and moved with the ensemble."""

    scalings: Tensor  # (fields of `Scaling`, all columns)

    def __init__(self, method: Method, scalings: Tensor) -> None:
        super().__init__()
        self.method = method
        self.register_buffer("scalings", scalings)

    def forward(self, views: Sequence[Tensor]) -> Tensor:
        scalings = [Scaling(*each) for each in self.scalings.split(list(self.method.task.widths), 1)]
        return floored_log(Model(self.method, scalings)(views).log_probs.softmax(-1).float())


def with_gaps(batch: Batch) -> list[Tensor]:
    """The views as a member expects them: blank where they are missing."""
    return [x.where(has[:, None], torch.nan) for x, has in zip(batch.views, batch.present, strict=True)]


def floored_log(probs: Tensor) -> Tensor:
    """So that no member can veto a class."""
    return probs.clamp_min(1e-12).log()


def choose_folds(folds: Sequence[Sequence[Tensor]], enough: int) -> list[tuple[Indices, Indices]]:
    """The last folds that validate `enough` rows, which in time order are the latest.

    Only models with as many rows stack, so a fold with one row more than another loses it.
    """
    chosen: list[tuple[Indices, Indices]] = []
    for train, test in reversed(folds):
        if sum(len(test) for _, test in chosen) < enough:
            chosen.append((train.numpy(), test.numpy()))
    sizes = {len(train) for train, _ in chosen}
    return [(train[1:] if len(train) - 1 in sizes else train, test) for train, test in chosen]


def out_of_fold(
    models: Sequence[Model], views: Sequence[Matrix], folds: Sequence[tuple[Indices, Indices]]
) -> Tensor:
    """The log-probabilities (validated rows, K) that each fold's model gives the rows it did not see."""
    probs = [model.predict(views, test)["probs"] for model, (_, test) in zip(models, folds, strict=True)]
    return floored_log(torch.from_numpy(np.concatenate(probs)))
