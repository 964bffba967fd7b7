"""Fixed inputs, and what each method's official code returns on them in double precision."""

import json
from pathlib import Path

import torch

from viewbench.methods import Batch

GOLDEN = json.loads(Path(__file__).with_name("golden_evidential.json").read_text())


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def batch_of(labels, views=3, epoch=0, present=None):
    """A batch for calling `fuse` or `loss` directly. `epoch` counts the epochs done, from 0."""
    labels = torch.as_tensor(labels)
    present = (
        torch.ones(views, len(labels), dtype=torch.bool) if present is None else torch.as_tensor(present)
    )
    blank = [torch.zeros(len(labels), 1, dtype=torch.float64)] * views
    return Batch.of(blank, present.bool(), labels, torch.arange(len(labels)))._replace(epoch=tensor(epoch))


def logits_for(evidence):
    """The logits whose softplus is `evidence`."""
    return evidence.expm1().log()


def assert_close(actual, expected, tolerance=1e-6):
    torch.testing.assert_close(
        actual.double(), torch.as_tensor(expected, dtype=torch.float64), atol=tolerance, rtol=0
    )


EVIDENCE = tensor(GOLDEN["inputs"]["evidence"])  # (3 views, 4 rows, 3 classes)
LABELS = torch.tensor(GOLDEN["inputs"]["labels"])
WORKED_LOGITS = tensor(
    [[[0.7, 0.2, 0.1]], [[0.6, 0.3, 0.1]], [[0.1, 0.1, 0.8]]]
).log()  # one row; class 0 is true
