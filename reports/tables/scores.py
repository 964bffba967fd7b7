"""From one number per job to a column of cells: mean ± spread, best and second, failed or absent."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from viewbench.reports.exhibits import TIED, Cell, Column, Emphasis

DECLINED, NOT_RUN, UNDEFINED = Cell("–"), Cell("not run"), Cell("n/a")


@dataclass(frozen=True)
class Metric:
    column: str
    title: str
    digits: int = 2
    scale: float = 1
    better: int = 1  # +1 if higher is better, -1 if lower, 0 if neither

    def text(self, value: float) -> str:
        return f"{value * self.scale:,.{self.digits}f}"


ACCURACY = Metric("accuracy", "Accuracy (%)", scale=100)
PRECISION = Metric("precision_macro", "Macro precision (%)", scale=100)
F1 = Metric("f1_macro", "Macro F1 (%)", scale=100)
NLL = Metric("nll", "Negative log-likelihood", digits=3, better=-1)
BRIER = Metric("brier", "Brier score", digits=3, better=-1)
ECE = Metric("ece", "Expected calibration error (%)", scale=100, better=-1)
ERROR_AUROC = Metric("error_auroc", "Error AUROC (%)", digits=1, scale=100)
CORRUPTION_AUROC = Metric("corruption_auroc", "Corruption AUROC (%)", digits=1, scale=100)
PARAMS = Metric("params", "Parameters", digits=0, better=-1)
TRAINING_PARAMS = Metric("training_params", "Training-only", digits=0, better=0)
INFERENCE = Metric("inference_ms", "Inference (ms)", better=-1)
LATENCY = Metric("latency_ms", "Latency (ms)", digits=3, better=-1)
TRAINING = Metric("train_seconds", "Training (s)", better=-1)


class Score(NamedTuple):
    mean: float
    std: float = math.nan
    jobs: int = 1
    failed: int = 0

    def cell(self, metric: Metric, mark: str = "", emphasis: Emphasis = "") -> Cell:
        """A mean without the jobs that failed would flatter the method, so there is none."""
        if self.failed:
            return Cell("failed" if self.failed == self.jobs else f"failed {self.failed}/{self.jobs}")
        if math.isnan(self.mean):
            return UNDEFINED
        spread = "" if math.isnan(self.std) else metric.text(self.std)
        return Cell(metric.text(self.mean), self.mean, spread, mark, emphasis)


def summarise(jobs: pd.DataFrame, values: pd.Series, by: Sequence[str]) -> dict[Any, Score]:
    """The score of each group of jobs. `values` has the index of `jobs`, or a part of it."""
    frame = pd.DataFrame({"value": values.reindex(jobs.index).astype(float), "failed": jobs.status != "ok"})
    groups = frame.groupby([jobs[column] for column in by])
    parts = groups.value.mean(), groups.value.std(), groups.size(), groups.failed.sum()
    return {key: Score(*score) for key, *score in zip(parts[0].index, *parts, strict=True)}


def score_column(
    header: str, scores: Iterable[Score | Cell], metric: Metric, tied: Collection[int] = ()
) -> Column:
    """Scores that print alike share their emphasis. `tied` holds the rows to mark as level with the best."""
    entries = list(scores)
    printed = {
        row: metric.better * round(score.mean * metric.scale, metric.digits)
        for row, score in enumerate(entries)
        if isinstance(score, Score) and not score.failed and not math.isnan(score.mean)
    }
    places = sorted(set(printed.values()), reverse=True) if metric.better and len(printed) > 1 else []
    emphases: dict[float, Emphasis] = dict(zip(places, ("best", "second"), strict=False))
    cells = [
        score.cell(metric, TIED * (row in tied), emphases.get(printed.get(row, math.nan), ""))
        if isinstance(score, Score)
        else score
        for row, score in enumerate(entries)
    ]
    return Column(header, cells)
