from typing import Any

import torch
from torch import Tensor, nn
from torch.linalg import cholesky, solve_triangular
from torch.nn.functional import one_hot

from viewbench.methods import Batch, Output, Range, Setting, Solver, Task, TrainingSet
from viewbench.methods.ours.calibration import Calibration
from viewbench.methods.ours.distances import distances
from viewbench.methods.ours.view_kernel import ViewKernel

USUAL_RIDGE = 0.05
LEAST_RIDGE = 1e-3  # well above the rounding of a kernel in single precision
STEP_SIZE = 0.3  # of the search, in logarithms


class KernelRidge(Solver):
    """Ridge regression on one Laplacian kernel per view, with widths and weights chosen by leave-one-out.

    Leave-one-out predictions come in closed form, so the search follows the gradient of their likelihood,
    and they calibrate the probabilities. Rows of one group or span of time are left out together. With more
    rows than `landmarks` it is Nyström's approximation.
    """

    name, title = "kernel_ridge", "Kernel ridge"

    landmarks = Setting(4096, low=2, high=16_384)  # the most training rows that it keeps
    search_rows = Setting(768, low=2, high=4096)
    search_steps = Setting(14)
    tie = Setting(1.5, search=Range(0.1, 30, log=True))  # how firmly the views are held to one kernel

    kept: Tensor  # (m, all columns): the landmarks
    coefficients: Tensor  # (m, K)

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(task, **settings)
        self.kernel, self.calibration = ViewKernel(task.views), Calibration(task.classes)
        self.log_ridge = nn.Parameter(torch.zeros(()))
        for name in ("kept", "coefficients"):
            self.register_buffer(name, torch.empty(0))

    @property
    def ridge(self) -> Tensor:
        return LEAST_RIDGE + USUAL_RIDGE * self.log_ridge.exp()

    def forward(self, batch: Batch) -> Output:
        return Output(self.calibration((self.to_landmarks(batch) @ self.coefficients).float()))

    def to_landmarks(self, batch: Batch) -> Tensor:
        """The kernel (B, m), in double precision because large coefficients cancel."""
        apart = map(distances, batch.views, self.kept.split(list(self.task.widths), 1))
        return self.kernel(apart, batch.present).double()

    @torch.no_grad()
    def fit(self, rows: TrainingSet) -> None:
        shuffled = torch.randperm(rows.size)
        self._search(rows.take(shuffled[: self.search_rows]), rows.clusters)
        batch = rows.take(shuffled[: self.landmarks])
        self.kept = torch.cat(batch.views, 1)
        kernel = self.kernel.among_landmarks((distances(x, x) for x in batch.views), batch.present).double()
        is_exact, together = rows.size <= self.landmarks, same_cluster(batch, rows.clusters)
        if is_exact or together is not None:
            self.coefficients, held_out = solve(kernel, self._targets(batch), self.ridge, together)
        if not is_exact:
            sample = rows.take(shuffled[-self.landmarks :])
            self.coefficients, of_sample = self._solve_nystrom(kernel, rows, sample)
            if together is None:  # these scores leave out single rows only
                batch, held_out = sample, of_sample
        self.calibration.fit(held_out.float(), batch.labels)

    @torch.enable_grad()
    def _search(self, batch: Batch, clusters: Tensor | None) -> None:
        """Choose the kernel and the ridge by the likelihood of leave-one-out predictions."""
        apart, targets = [distances(x, x) for x in batch.views], self._targets(batch)
        together = same_cluster(batch, clusters)
        optimiser = torch.optim.Adam([self.log_ridge, *self.kernel.parameters()], STEP_SIZE, (0.7, 0.95))
        for _ in range(self.search_steps):
            kernel = self.kernel.among_landmarks(apart, batch.present)
            _, held_out = solve(kernel, targets, self.ridge, together)
            self.calibration.fit(held_out, batch.labels)
            shared = self.kernel.shared.square().sum() + self.log_ridge**2
            penalty = self.tie * self.kernel.own.square().sum() + 0.1 * shared
            optimiser.zero_grad()
            (self.calibration.cost(held_out, batch.labels) + penalty).backward()
            optimiser.step()

    def _solve_nystrom(self, kernel: Tensor, rows: TrainingSet, sample: Batch) -> tuple[Tensor, Tensor]:
        """As `solve`, for all rows within the landmarks' span. The held-out scores are `sample`'s."""
        identity = torch.eye(len(kernel), dtype=kernel.dtype, device=kernel.device)
        root = cholesky(kernel + LEAST_RIDGE * identity)

        def features(batch: Batch) -> Tensor:  # (m, B)
            return solve_triangular(root, self.to_landmarks(batch).T, upper=False)

        gram, moments = self.ridge * identity, kernel.new_zeros(len(kernel), self.task.classes)
        for batch in rows.blocks():
            block = features(batch)
            gram.addmm_(block, block.T)
            moments.addmm_(block, self._targets(batch).double())
        factor = cholesky(gram)
        weights, block, targets = (
            torch.cholesky_solve(moments, factor),
            features(sample),
            self._targets(sample),
        )
        leverage = solve_triangular(factor, block, upper=False).square().sum(0)
        held_out = targets - (targets - block.T @ weights) / (1 - leverage[:, None])
        return solve_triangular(root.T, weights, upper=True), held_out

    def _targets(self, batch: Batch) -> Tensor:
        return one_hot(batch.labels, self.task.classes).float()


def same_cluster(batch: Batch, clusters: Tensor | None) -> Tensor | None:
    """(B, B): which rows are left out together."""
    if clusters is None:
        return None
    own = clusters.to(batch.rows.device)[batch.rows]
    return own[:, None] == own


def solve(
    kernel: Tensor, targets: Tensor, ridge: Tensor, together: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Kernel (n, n) and targets (n, K) to the coefficients, and each row's score from the other rows."""
    inverse = _Inverse.apply(kernel.diagonal_scatter(kernel.diagonal() + ridge))
    coefficients = inverse @ targets.to(kernel.dtype)
    if together is None:
        return coefficients, targets - coefficients / inverse.diagonal()[:, None]
    return coefficients, targets - torch.linalg.solve(inverse * together, coefficients)


class _Inverse(torch.autograd.Function):
    """Of a positive definite matrix. Autograd would go back through the factorisation, which is slower."""

    @staticmethod
    def forward(context: Any, matrix: Tensor) -> Tensor:
        inverse = torch.cholesky_inverse(cholesky(matrix.double())).to(matrix.dtype)
        context.save_for_backward(inverse)
        return inverse

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        [inverse] = context.saved_tensors
        return -inverse @ gradient @ inverse
