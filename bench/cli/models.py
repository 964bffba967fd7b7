"""Commands that train one model and predict with it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from viewbench.cli import console, options

app = Typer()


@app.command()
def fit(
    source: Annotated[str, Option("--dataset", "-d", metavar="NAME|PATH", help="The labelled rows.")],
    name: Annotated[str, Option("--method", "-m", metavar="NAME", help="See `viewbench methods`.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The file to write.")],
    id: options.Id = None,
    label: options.Label = None,
    group: options.Group = None,
    time: options.Time = None,
    views: options.Views = None,
    changes: options.Changes = None,
    plugins: options.Plugins = None,
    protocol: options.Protocol = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=10**6, help="Of the weights and the batches.")] = 0,
    tune: Annotated[
        int, Option(metavar="TRIALS", min=0, max=10_000, help="Search for settings on validation rows first.")
    ] = 0,
    device: Annotated[str, Option(metavar="auto|cpu|cuda:N", help="Where it trains.")] = "auto",
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="For tuning; one per core or GPU by default.")
    ] = None,
) -> None:
    """Train one method on all the labelled rows, and save the model."""
    from viewbench.datasets.loading import load_dataset
    from viewbench.datasets.roles import Roles
    from viewbench.planning.selection import open_registry, select_settings
    from viewbench.scheduling.devices import worker_devices
    from viewbench.shipping.fitting import job_on_all_rows, train, training_device
    from viewbench.shipping.model_file import check_model_target, save_model
    from viewbench.shipping.tuning import best_settings

    check_model_target(out)
    method, processor = open_registry(plugins or [])[0].find(name), training_device(device)
    fixed = select_settings(options.parse_changes(changes), [method])[method]
    dataset = load_dataset(source, Roles.from_dict(options.named_roles(id, label, group, time, views)))
    job = job_on_all_rows(dataset, method, protocol or "fair", fixed, seed)
    if tune:
        best = best_settings(job, fixed, tune, dataset, worker_devices([device], workers), console.err)
        console.say(
            f"Tuning chose: {', '.join(f'{key}={value}' for key, value in best.items()) or 'nothing'}"
        )
        job = job.changed(best)
    save_model(train(job, dataset, processor), out)
    console.say(
        f"Trained {method.name} on {len(dataset):,} rows, {len(dataset.classes)} classes "
        f"and the views {', '.join(dataset.views)}. Model: {out}"
    )


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A file from `viewbench fit`.")],
    data: Annotated[str, Argument(help="New rows, in any form that -d takes. Labels are not needed.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file to write.")],
    plugins: options.Plugins = None,
) -> None:
    """Write each row's label, probabilities, uncertainty and view weights."""
    from viewbench.datasets.loading import load_unlabelled
    from viewbench.errors import InputError
    from viewbench.shipping.model_file import load_model
    from viewbench.shipping.predictions import check_predictions_target, describe_gaps, write_predictions

    check_predictions_target(out)
    if out.parent.resolve() == Path(data).expanduser().resolve():
        raise InputError(f"a table in {data} would be read as a view; write the predictions elsewhere")
    predictor = load_model(model, plugins or [])
    rows = load_unlabelled(data, predictor.schema)
    for gap in describe_gaps(rows):
        console.say(gap)
    write_predictions(predictor, rows, out)
    console.say(f"Predicted {len(rows.ids):,} row{'s' * (len(rows.ids) != 1)}: {out}")
