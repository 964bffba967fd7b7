import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from viewbench.methods import Range, Setting, Settings, Task, TrainingSet
from viewbench.methods.plain.concatenated import Concatenated

MAX_ROWS = 16_000  # a kernel of 2 GB
MAX_CLASSES = 250  # each row has a margin for every pair of them
USUAL_SLOPE = 4.0  # a row on the margin then wins its duel with probability 0.98


class Duels(NamedTuple):
    """One machine for each pair of classes, over S support vectors sorted by class."""

    counts: Tensor  # (K,): how many support vectors each class has
    pull: Tensor  # (S, K): a support vector's coefficient for its own class against each other one
    bias: Tensor  # (K, K), antisymmetric

    def margins(self, kernel: Tensor) -> Tensor:
        """(B, S) to (B, K, K): by how much class i beats class j."""
        counts = self.counts.tolist()
        own = [k @ pull for k, pull in zip(kernel.split(counts, 1), self.pull.split(counts), strict=True)]
        support = torch.stack(own, 1).float()
        return support - support.mT + self.bias


class Svm(Concatenated):
    """A support vector machine with a Gaussian kernel, in which every view has an equal say.

    Probabilities couple the pairwise margins, through one slope that is fitted on held-out training rows.
    """

    name, title = "svm", "SVM"
    learned = ("scale", "vectors", "slope", *Duels._fields)
    folds = 3

    c = Setting(30.0, low=1e-9, search=Range(0.1, 1e3, log=True))  # cost of a row inside the margin
    gamma = Setting(0.25, low=1e-9, search=Range(0.02, 2.0, log=True))  # 1 is scikit-learn's "scale"

    scale: Tensor  # (D,): gives each view a total variance of 1 / V
    vectors: Tensor  # (S, D)
    slope: Tensor  # ()
    counts: Tensor
    pull: Tensor
    bias: Tensor

    def learn(self, x: Tensor, labels: Tensor, rows: TrainingSet) -> None:
        variances = torch.stack([view.double().var(0).sum() for view in x.split(list(self.task.widths), 1)])
        scales = (self.task.views * variances).rsqrt().where(variances > 0, 0)
        self.scale = scales.repeat_interleave(torch.tensor(self.task.widths))
        kernel = self.kernel(x, x)
        support, (self.counts, self.pull, self.bias) = fit_duels(kernel, labels, self.c)
        self.vectors = x[support]

        held_out = []
        for inner, outer in rows.folds:
            classes = labels[inner].unique()  # a fold may lack some
            outer = outer[torch.isin(labels[outer], classes)]
            support, duels = fit_duels(kernel[inner[:, None], inner], labels[inner], self.c)
            margins = duels.margins(kernel[outer[:, None], inner[support]])
            held_out.append((margins, torch.searchsorted(classes, labels[outer])))
        self.slope = torch.tensor(fit_slope(held_out))

    def kernel(self, x: Tensor, others: Tensor) -> Tensor:
        return torch.cdist(x * self.scale, others * self.scale).square_().mul_(-self.gamma).exp_()

    def logits(self, x: Tensor) -> Tensor:
        margins = Duels(self.counts, self.pull, self.bias).margins(self.kernel(x, self.vectors))
        return couple(self.slope * margins)

    def count_parameters(self) -> tuple[int, int]:
        """The support vectors, their coefficients, and a bias for each pair of classes."""
        return self.vectors.numel() + int(self.pull.count_nonzero()) + math.comb(len(self.seen), 2), 0

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        if task.rows > MAX_ROWS:
            return f"its kernel holds every pair of rows, and {task.rows:,} rows are over {MAX_ROWS:,}"
        if task.classes > MAX_CLASSES:
            return f"it fits every pair of classes, and {task.classes:,} classes are over {MAX_CLASSES}"
        return None


def fit_duels(kernel: Tensor, labels: Tensor, c: float) -> tuple[Tensor, Duels]:
    """The positions (S,) of the support vectors, and the machines."""
    from sklearn.svm import SVC

    model = SVC(C=c, kernel="precomputed").fit(kernel.numpy(), labels.numpy())
    counts, classes = torch.tensor(model.n_support_).long(), len(model.classes_)
    is_rival = torch.repeat_interleave(counts)[:, None] != torch.arange(classes)
    pull = kernel.new_zeros(is_rival.shape).masked_scatter(is_rival, torch.tensor(model.dual_coef_.T).abs())
    upper = torch.zeros(classes, classes)
    upper[*torch.triu_indices(classes, classes, 1)] = torch.tensor(model.intercept_).float()
    bias = upper - upper.T if classes > 2 else upper.T - upper  # scikit-learn turns a lone machine round
    return torch.tensor(model.support_).long(), Duels(counts, pull, bias)


def couple(log_odds: Tensor) -> Tensor:
    """Pairwise log-odds (B, K, K) to logits (B, K), by p_i = 1 / Σ_j (p_j / p_i)."""
    return -(-log_odds).logsumexp(2)


def fit_slope(held_out: Sequence[tuple[Tensor, Tensor]]) -> float:
    """The likeliest log-odds per unit of margin. A weak prior keeps it finite when no row is wrong."""
    from scipy.optimize import minimize_scalar

    def cost(log_ratio: float) -> float:
        slope = USUAL_SLOPE * math.exp(log_ratio)
        losses = [cross_entropy(couple(slope * margins), y, reduction="sum") for margins, y in held_out]
        return float(sum(losses)) + log_ratio**2

    return USUAL_SLOPE * math.exp(minimize_scalar(cost, bounds=(-4, 6), options={"xatol": 0.03}).x)
