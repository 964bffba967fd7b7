"""Every method under both protocols, for a few epochs, on a small dataset and a larger synthetic one."""

import tempfile
from pathlib import Path

import pandas as pd
import typer
from measuring import run_viewbench
from scale import write_synthetic


def main(small: str = "breast_cancer", rows: int = 10_000, epochs: int = 3) -> None:
    with tempfile.TemporaryDirectory() as folder:
        large = write_synthetic(Path(folder, "synthetic"), rows, width=64, classes=20)
        out = Path(folder, "out")
        for protocol in ("fair", "paper"):
            command = ["run", "-d", small, "-d", large, "-m", "all", "--protocol", protocol, "--seeds", 1]
            run_viewbench(*command, "--set", f"epochs={epochs}", "--no-track", "--out", out)
        jobs = pd.read_csv(out / "results.csv")
    for column in ("train_seconds", "latency_ms"):
        table = jobs.pivot_table(column, "method", ["dataset", "protocol"])
        table.columns = table.columns.map(", ".join)
        print(column, table.to_markdown(floatfmt=".2f"), sep="\n\n", end="\n\n")


if __name__ == "__main__":
    typer.run(main)
