"""Fitting a `Solver` on given tensors, with no scaling in between."""

import torch

from viewbench.methods import Batch, Task, TrainingSet


def rows_of(views, present=None):
    present = torch.ones(len(views), len(views[0]), dtype=torch.bool) if present is None else present
    return Batch.of(list(views), present)


def solved(method, views, labels, classes, folds=(), **settings):
    def take(rows):
        return rows_of([x[rows] for x in views])._replace(labels=labels[rows], rows=rows)

    torch.manual_seed(0)
    solver = method(Task(tuple(x.shape[1] for x in views), classes, len(labels)), **settings)
    solver.fit(TrainingSet(len(labels), take, folds))
    return solver.eval()


def clusters(classes, rows=60, widths=(3, 5), noise=1.0):
    """Views and labels. A larger sample of the same classes has the same centres."""
    generator, labels = torch.Generator().manual_seed(0), torch.arange(rows) % classes
    centres = [torch.randn(classes, width, generator=generator)[labels] for width in widths]
    return [x + noise * torch.randn(x.shape, generator=generator) for x in centres], labels
