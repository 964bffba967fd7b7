"""Time and memory on synthetic data shaped like AssoDMVC's largest datasets: five folds, two epochs."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import typer
from measuring import peak_flops, run_viewbench, training_flops
from research_script import seconds_per_epoch

import viewbench
from viewbench.methods.parts.view_graph import view_dissimilarity
from viewbench.methods.tensors import Batch, TrainingSet

# rows, width of each view, classes. VoxCeleb's widths are not published.
SHAPES = {"reuters": (111_740, 1000, 6), "voxceleb": (153_516, 256, 1251)}
VIEWS, EPOCHS = 5, 2


def main(
    shape: str = "reuters", methods: str = "assodmvc,carg,ecml", share: float = 1, workers: int = 2
) -> None:
    """`share` scales the number of rows, to see how the time grows."""
    torch.set_num_threads(1)
    rows, width, classes = SHAPES[shape]
    with tempfile.TemporaryDirectory() as folder:
        path = write_synthetic(Path(folder, f"synthetic_{shape}"), int(rows * share), width, classes)
        command = ["run", "-d", path, "-m", methods, "--protocol", "paper", "--split", "kfold", "--seeds", 1]
        command += [
            "--set",
            f"epochs={EPOCHS}",
            "--workers",
            workers,
            "--no-track",
            "--out",
            Path(folder, "out"),
        ]
        cost = run_viewbench(*command, watch_memory=True)
        jobs, data = pd.read_csv(Path(folder, "out", "results.csv")), viewbench.load_dataset(path)

        size = sum(view.nbytes for view in data.views.values())
        print(f"{size / 1e9:.2f} GB of data: {cost.seconds:.0f} s, peak {cost.peak_bytes / 1e9:.2f} GB")
        flops = training_flops(data.widths, classes, hidden=0) * jobs.train_rows.mean()
        for method, seconds in (jobs.groupby("method").train_seconds.mean() / EPOCHS).items():
            if method == "assodmvc":
                print(
                    f"assodmvc: {seconds * EPOCHS:.1f} s a fold; its graph alone {graph_seconds(data):.1f} s"
                )
            else:
                ratio, of_peak = seconds_per_epoch(method, data, 1) / seconds, flops / seconds / peak_flops()
                print(
                    f"{method}: {seconds:.2f} s an epoch, {ratio:.1f} times the script, {of_peak:.0%} of peak"
                )


def write_synthetic(folder: Path, rows: int, width: int, classes: int) -> Path:
    rng, labels = np.random.default_rng(0), np.arange(rows) % classes
    (folder / "view").mkdir(parents=True)
    np.save(folder / "y.npy", labels)
    for view in range(VIEWS):
        centres = 0.1 * rng.standard_normal((classes, width), np.float32)
        np.save(
            folder / "view" / f"v{view}.npy", centres[labels] + rng.standard_normal((rows, width), np.float32)
        )
    return folder


def graph_seconds(data: viewbench.Dataset) -> float:
    """For one fold, with a tenth of its rows as anchors."""

    def take(at: torch.Tensor) -> Batch:
        views = [torch.from_numpy(view[at.numpy()]) for view in data.views.values()]
        return Batch.of(views, torch.ones(VIEWS, len(at), dtype=torch.bool))

    rows, started = TrainingSet(len(data) * 4 // 5, take), time.perf_counter()
    view_dissimilarity(rows, take(torch.arange(rows.size // 10)), normalise=False)
    return time.perf_counter() - started


if __name__ == "__main__":
    typer.run(main)
