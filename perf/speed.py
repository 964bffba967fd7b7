"""One whole `viewbench run` beside the research script, on the same core. It needs an idle Linux machine."""

import os
import tempfile
from pathlib import Path

import pandas as pd
import psutil
import torch
import typer
from measuring import peak_flops, run_viewbench, training_flops
from research_script import METHODS, seconds_per_epoch

import viewbench

SEEDS, EPOCHS, SAMPLED_EPOCHS = 5, 500, 20


def main(datasets: str = "pie,scene15,leaves,msrc,handwritten", device: str = "cpu") -> None:
    torch.set_num_threads(1)
    loaded = {name: viewbench.load_dataset(name) for name in datasets.split(",")}
    command = ["run", "-d", datasets, "-m", ",".join(METHODS), "--protocol", "paper", "--seeds", SEEDS]
    command += ["--devices", device]
    cores = psutil.Process().cpu_affinity()

    with tempfile.TemporaryDirectory() as folder:
        os.sched_setaffinity(0, cores[:1])  # inherited by the command, its workers and MLflow
        script = {
            (name, method): seconds_per_epoch(method, data, SAMPLED_EPOCHS, device) * EPOCHS * SEEDS
            for name, data in loaded.items()
            for method in METHODS
        }
        alone = run_viewbench(*command, "--workers", 1, "--out", Path(folder, "one")).seconds
        peak = peak_flops()
        os.sched_setaffinity(0, cores[:2])
        paired = run_viewbench(*command, "--workers", 2, "--out", Path(folder, "two")).seconds
        idle = run_viewbench(*command, "--out", Path(folder, "two")).seconds
        jobs = pd.read_csv(Path(folder, "one", "results.csv"))

    per_row = {
        name: training_flops(data.widths, len(data.classes), hidden=0) for name, data in loaded.items()
    }
    jobs["flops"] = jobs.dataset.map(per_row) * jobs.train_rows * EPOCHS
    cells = jobs.groupby(["dataset", "method"]).agg(
        accuracy=("accuracy", "mean"), viewbench_s=("train_seconds", "sum"), flops=("flops", "sum")
    )
    cells["script_s"] = pd.Series(script)
    cells["ratio"] = cells.script_s / cells.viewbench_s
    cells["share_of_peak"] = cells.pop("flops") / cells.viewbench_s / peak

    print(cells.reset_index().to_markdown(index=False, floatfmt=".3g"), end="\n\n")
    print(f"Research script, from {SAMPLED_EPOCHS} epochs: {cells.script_s.sum():.0f} s")
    print(f"One worker, the whole command: {alone:.1f} s, {cells.script_s.sum() / alone:.1f} times as fast")
    print(f"Two workers: {paired:.1f} s, {alone / paired:.2f} times as fast as one")
    print(f"Nothing left to do: {idle:.1f} s; --help: {run_viewbench('--help').seconds:.2f} s")
    print(f"One core's matrix-multiply peak: {peak / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    typer.run(main)
