import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from viewbench.methods import Range, Setting, TrainingSet
from viewbench.methods.plain.concatenated import Concatenated


class Logistic(Concatenated):
    """Multinomial logistic regression on the concatenated views."""

    name, title = "logistic", "Logistic regression"
    learned = ("weight", "bias")

    c = Setting(1.0, low=1e-9, search=Range(1e-3, 1e2, log=True))  # inverse strength of the L2 penalty

    weight: Tensor  # (K, D); of two classes, only the second has a row
    bias: Tensor

    def learn(self, x: Tensor, labels: Tensor, rows: TrainingSet) -> None:
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        with threadpool_limits(torch.get_num_threads()):
            model = LogisticRegression(C=self.c, max_iter=2000).fit(x.double().numpy(), labels.numpy())
        self.weight, self.bias = torch.tensor(model.coef_), torch.tensor(model.intercept_)

    def logits(self, x: Tensor) -> Tensor:
        scores = linear(x.double(), self.weight, self.bias)
        return pad(scores, (len(self.seen) - len(self.bias), 0))

    def count_parameters(self) -> tuple[int, int]:
        return self.weight.numel() + self.bias.numel(), 0
