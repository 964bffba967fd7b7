"""`viewbench run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from viewbench.cli import console, options

app = Typer()

HOW, WHERE = "The comparison", "Where it runs"
MOST_FAILURES_SHOWN = 20


@app.command()
def run(
    suite: Annotated[
        str | None, Argument(help="bench, leaderboard, paper, carg, assodmvc or FILE.toml.")
    ] = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", "-d", metavar="NAME|PATH", help="Repeat, or use commas. Also: all."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", "-m", metavar="NAME", help="Repeat, or use commas. Also: core (default), all."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The results folder; runs/latest by default.")
    ] = None,
    changes: options.Changes = None,
    plugins: options.Plugins = None,
    protocol: options.Protocol = None,
    split: Annotated[
        str | None,
        Option(metavar="SCHEME", help="holdout, kfold, group, time or given.", rich_help_panel=HOW),
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="5 by default.", rich_help_panel=HOW)] = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="Of kfold; 5 by default.", rich_help_panel=HOW)
    ] = None,
    tune: Annotated[
        int | None, Option(metavar="TRIALS", help="For each method and split.", rich_help_panel=HOW)
    ] = None,
    studies: Annotated[
        bool | None, Option("--studies", help="Add the methods' ablations and sweeps.", rich_help_panel=HOW)
    ] = None,
    stress: Annotated[
        bool | None, Option("--stress", help="Score under sensor faults too.", rich_help_panel=HOW)
    ] = None,
    label_noise: Annotated[
        str | None,
        Option(metavar="KIND:RATE", help="Such as uniform:0.2 or instance:0.2.", rich_help_panel=HOW),
    ] = None,
    figures: Annotated[
        bool | None, Option("--figures", help="Draw the figures too.", rich_help_panel=HOW)
    ] = None,
    devices: Annotated[str | None, Option(metavar="auto|cpu|cuda:0,...", rich_help_panel=WHERE)] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="One per core or GPU by default.", rich_help_panel=WHERE)
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Of a Dask cluster.", rich_help_panel=WHERE)
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For one job.", rich_help_panel=WHERE)
    ] = None,
    track: Annotated[
        bool | None, Option(help="Copy the results to MLflow (default).", rich_help_panel=WHERE)
    ] = None,
    id: options.Id = None,
    label: options.Label = None,
    group: options.Group = None,
    time: options.Time = None,
    views: options.Views = None,
) -> None:
    """Train and score datasets × methods × seeds, and print the leaderboard. Finished jobs are reused."""
    from viewbench.planning.experiment import Experiment

    experiment = Experiment.of(
        suite,
        datasets=datasets,
        methods=methods,
        out=out,
        set=options.parse_changes(changes),
        plugins=plugins,
        protocol=protocol,
        split=split,
        seeds=seeds,
        folds=folds,
        tune=tune,
        studies=studies,
        stress=stress,
        label_noise=label_noise,
        figures=figures,
        devices=devices,
        workers=workers,
        scheduler=scheduler,
        timeout=timeout,
        track=track,
        roles=options.named_roles(id, label, group, time, views),
    )

    from viewbench.reports.terminal import print_leaderboard
    from viewbench.runner import run_experiment

    summary = run_experiment(experiment, console.err)
    print_leaderboard(summary.results, console.out)
    page = experiment.out / "report" / "index.html"
    console.say(f"Trained {summary.trained} jobs and reused {summary.reused}. Report: {page}")
    for failure in summary.failures[:MOST_FAILURES_SHOWN]:
        console.complain(str(failure))
    if summary.failures:
        console.say(f"{len(summary.failures)} jobs failed. The same command tries them again.")
        raise Exit(1)
