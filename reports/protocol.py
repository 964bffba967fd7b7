"""How an experiment was run, in words: for every caption, and as a paragraph for a paper."""

import json
import statistics
from collections.abc import Iterator

import pandas as pd

from viewbench.reports.comparison import Comparison, Setup
from viewbench.reports.statistics.contest import SINGLE_SPLITS
from viewbench.reports.words import count, listing

RECIPE = {
    "scaling": "scaling",
    "hidden": "hidden width",
    "dropout": "dropout",
    "optimizer": "optimiser",
    "lr": "learning rate",
    "weight_decay": "weight decay",
    "schedule": "schedule",
    "batch_size": "batch size",
    "epochs": "epochs",
}


def conditions(setup: Setup, jobs: pd.DataFrame) -> str:
    """The protocol, splits and tuning budget behind `jobs`."""
    tuning = f"{count(setup.trials, 'tuning trial')} per method and split" if setup.trials else "no tuning"
    noise = f"; training labels with noise {setup.label_noise}" if setup.label_noise else ""
    return f"Protocol {setup.protocol}; {_splits(setup, jobs)}; {tuning}{noise}."


def caption(setup: Setup, jobs: pd.DataFrame) -> str:
    """The conditions, and what ± means."""
    over = "seeds, which vary only the training" if setup.split in SINGLE_SPLITS else "splits"
    text = f"{conditions(setup, jobs)} Mean ± sample standard deviation over {over}."
    counts = jobs.groupby(["dataset", "method"]).seed.nunique().groupby("dataset").nunique()
    if uneven := counts.index[counts > 1].tolist():
        text += f" Methods ran unequal numbers of seeds on {listing(uneven)}; the tests pair the common ones."
    return text


def test_name(setup: Setup) -> str:
    return (
        "paired bootstrap of the test rows" if setup.split in SINGLE_SPLITS else "corrected resampled t-test"
    )


def paragraph(comparison: Comparison) -> str:
    return " ".join(_sentences(comparison))


def recipes(jobs: pd.DataFrame) -> dict[str, dict[str, list[str]]]:
    """Setting -> method -> the values that it ran with, for the `RECIPE` settings that tuning left alone."""
    used: dict[str, dict[str, list[str]]] = {key: {} for key in RECIPE}
    for job in jobs[jobs.status == "ok"].drop_duplicates(["dataset", "method"]).itertuples():
        settings, tuned = json.loads(job.settings), json.loads(job.tuned or "{}")
        for key in (settings.keys() & RECIPE.keys()) - tuned.keys():
            values = used[key].setdefault(job.method, [])
            if str(settings[key]) not in values:
                values.append(str(settings[key]))
    return {key: methods for key, methods in used.items() if methods}


def _sentences(comparison: Comparison) -> Iterator[str]:
    setup = comparison.setup
    if comparison.methods:
        yield (
            f"We compare {count(len(comparison.methods), 'method')} on "
            f"{listing(comparison.datasets, most=40)}, using {_splits(setup, comparison.jobs)}."
        )
    yield "Methods share their splits, and test rows influence neither scaling, training nor any setting."
    if setup.protocol == "fair":
        yield from _shared_recipe(comparison)
    else:
        yield "Each method starts from its own published network and recipe, where it has one."
        yield "The table of training recipes gives the values that were used."
    if setup.trials:
        yield (
            f"Each method with a search space gets {count(setup.trials, 'tuning trial')} on each split, "
            "scored on validation rows cut from that split's training rows, and is then refitted on them all."
        )
    else:
        yield "No settings are tuned."
    if setup.label_noise:
        yield f"Training labels are corrupted ({setup.label_noise}); test labels are clean."
    yield "We report the mean and the sample standard deviation."
    if any(contest.gaps for contest in comparison.contests.values()):
        yield (
            f"On each dataset, every method is compared with the best by a {test_name(setup)}, with Holm's "
            "correction at the 5 % level."
        )
    methods, datasets = comparison.complete.shape
    if datasets > 1:
        friedman = ", and Friedman's test with Nemenyi's critical difference" if methods > 2 else ""
        yield f"Across datasets we use Wilcoxon's signed-rank test against one reference method{friedman}."


def _splits(setup: Setup, jobs: pd.DataFrame) -> str:
    if jobs.empty:
        return f"the {setup.split} split"
    cells = jobs.groupby(["dataset", "method"])
    seeds, folds = _span(cells.seed.nunique()), _span(cells.fold.nunique())
    repeats = "1 seed" if seeds == "1" else f"{seeds} seeds"
    if folds != "1":
        return f"{folds}-fold cross-validation with {repeats}"
    shares = (100 * jobs.test_rows / (jobs.train_rows + jobs.test_rows)).dropna().astype(float).round()
    share = f" ({_span(shares)} % test rows)" if len(shares) else ""
    if setup.split in SINGLE_SPLITS:
        return f"one {setup.split} split{share} with {repeats}"
    return f"{seeds} {setup.split} split{'s' * (seeds != '1')}{share}"


def _span(values: pd.Series) -> str:
    low, high = int(values.min()), int(values.max())
    return str(low) if low == high else f"{low} to {high}"


def _shared_recipe(comparison: Comparison) -> Iterator[str]:
    """The commonest value of each setting, and who departs from it."""
    jobs, titles = comparison.jobs, comparison.titles
    own = [method for method in comparison.methods if comparison.results.methods[method].own_backbone]
    recipe, exceptions = [], []
    for key, methods in recipes(jobs[~jobs.method.isin(own)]).items():
        uses = [(method, value) for method, values in methods.items() for value in values]
        usual = statistics.mode(value for _, value in uses)
        recipe.append(f"{RECIPE[key]} {usual}")
        exceptions += [f"{titles[name]} ({RECIPE[key]} {value})" for name, value in uses if value != usual]
    if recipe:
        yield f"Methods trained by gradient share one encoder per view and one recipe: {listing(recipe)}."
    if exceptions:
        yield f"The exceptions are {listing(exceptions)}."
    if own:
        yield f"Methods that bring their own backbone: {listing((titles[name] for name in own), most=40)}."
