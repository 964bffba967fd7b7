import numpy as np
import torch
from torch import Tensor

from viewbench.methods import Range, Setting, Settings, Task, TrainingSet
from viewbench.methods.parts.votes import tally
from viewbench.methods.plain.concatenated import Concatenated

MAX_GIB = 8


class Forest(Concatenated):
    """A random forest on the concatenated views, in which each tree casts one vote."""

    name, title = "forest", "Random forest"
    learned = ("roots", "branches", "feature", "threshold", "verdict")

    trees = Setting(200, low=1)
    min_leaf = Setting(1, low=1, search=(1, 2, 4, 8))  # rows
    feature_power = Setting(0.5, high=1, search=Range(0.3, 0.7))  # a split tries D to this power of D columns

    # The nodes of all trees are numbered through.
    roots: Tensor  # (trees,)
    branches: Tensor  # (nodes, 2): at most the threshold, and above it
    feature: Tensor  # (nodes,); negative at a leaf
    threshold: Tensor  # (nodes,)
    verdict: Tensor  # (nodes,): the commonest class

    def learn(self, x: Tensor, labels: Tensor, rows: TrainingSet) -> None:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees,
            min_samples_leaf=self.min_leaf,
            max_features=int(x.shape[1] ** self.feature_power),
            n_jobs=torch.get_num_threads(),
            random_state=int(torch.randint(2**31, ())),
        )
        trees = [each.tree_ for each in forest.fit(x.numpy(), labels.numpy()).estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        nodes = [
            (
                np.stack([tree.children_left, tree.children_right], 1, dtype=np.int32) + int(root),
                tree.feature.astype(np.int32),
                tree.threshold,
                tree.value[:, 0].argmax(1).astype(np.int32),
            )
            for tree, root in zip(trees, roots, strict=True)
        ]
        self.roots = torch.tensor(roots, dtype=torch.int32)
        self.branches, self.feature, self.threshold, self.verdict = (
            torch.from_numpy(np.concatenate(field)) for field in zip(*nodes, strict=True)
        )

    def logits(self, x: Tensor) -> Tensor:
        """Every row walks down every tree at once."""
        at = self.roots.repeat(len(x))  # (B · trees,)
        walking = torch.arange(len(at), device=x.device)
        while len(walking := walking[self.feature[at[walking]] >= 0]):
            node = at[walking]
            above = x[walking // self.trees, self.feature[node]] > self.threshold[node]
            at[walking] = self.branches[node, above.int()]
        return tally(self.verdict[at].view(len(x), -1).long(), len(self.seen))

    def count_parameters(self) -> tuple[int, int]:
        """A column and a threshold for each split, and a class for each leaf."""
        return len(self.feature) + int((self.feature >= 0).sum()), 0

    @classmethod
    def declines(cls, task: Task, settings: Settings) -> str | None:
        nodes = settings["trees"] * 1.3 * task.rows / settings["min_leaf"]  # a tree sees 63 % of the rows
        gib = nodes * (8 * task.classes + 64) / 2**30  # while growing, each node counts every class
        if gib > MAX_GIB:
            return f"its trees may need {gib:.1f} GiB, over {MAX_GIB}; lower trees or raise min_leaf"
        return None
