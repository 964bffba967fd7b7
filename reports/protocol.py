"""How an experiment was run, in words: for every caption, and as a paragraph for a paper."""

import json
from collections import Counter
from typing import Any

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
    return f"{conditions(setup, jobs)} Mean ± sample standard deviation over {over}."


def test_name(setup: Setup) -> str:
    return (
        "paired bootstrap of the test rows" if setup.split in SINGLE_SPLITS else "corrected resampled t-test"
    )


def paragraph(comparison: Comparison) -> str:
    setup, jobs = comparison.setup, comparison.jobs
    sentences = [
        f"We compare {count(len(comparison.methods), 'method')} on {listing(comparison.datasets, most=40)}, "
        f"using {_splits(setup, jobs)}. Methods share their splits, and test rows influence neither scaling, "
        "training nor the choice of any setting.",
        _shared_recipe(comparison)
        if setup.protocol == "fair"
        else "Each method uses its own published network and training recipe where it has one.",
        f"Each method with a search space gets {count(setup.trials, 'tuning trial')} on each split, scored on "
        "validation rows cut from that split's training rows, and is then refitted on all its training rows."
        if setup.trials
        else "No settings are tuned.",
        f"Training labels are corrupted ({setup.label_noise}); test labels are clean."
        * bool(setup.label_noise),
        f"We report the mean and the sample standard deviation. On each dataset, every method is compared with "
        f"the best by a {test_name(setup)}, with Holm's correction at the 5 % level.",
        "Across datasets we use Friedman's test with Nemenyi's critical difference, and Wilcoxon's signed-rank "
        "test against one reference method." * (comparison.complete.shape[1] > 1),
    ]
    return " ".join(filter(None, sentences))


def _splits(setup: Setup, jobs: pd.DataFrame) -> str:
    if jobs.empty:
        return f"the {setup.split} split"
    cells = jobs.groupby(["dataset", "method"])
    seeds, folds = _span(cells.seed.nunique()), _span(cells.fold.nunique())
    repeats = "1 seed" if seeds == "1" else f"{seeds} seeds"
    if folds != "1":
        scheme = "" if setup.split == "kfold" else f" by {setup.split}"
        return f"{folds}-fold cross-validation{scheme} with {repeats}"
    shares = (100 * jobs.test_rows / (jobs.train_rows + jobs.test_rows)).dropna().astype(float).round()
    share = f" ({_span(shares)} % test rows)" if len(shares) else ""
    if setup.split in SINGLE_SPLITS:
        return f"one {setup.split} split{share} with {repeats}"
    return f"{seeds} {setup.split} split{'s' * (seeds != '1')}{share}"


def _span(values: pd.Series) -> str:
    low, high = int(values.min()), int(values.max())
    return str(low) if low == high else f"{low} to {high}"


def _shared_recipe(comparison: Comparison) -> str:
    """The commonest value of each setting that tuning left alone, and who departs from it."""
    cards, titles = comparison.results.methods, comparison.titles
    used: dict[str, list[tuple[str, str]]] = {key: [] for key in RECIPE}
    for job in comparison.jobs.drop_duplicates(["dataset", "method"]).itertuples():
        if not cards[job.method].own_backbone:
            settings, tuned = json.loads(job.settings), json.loads(job.tuned or "{}")
            for key in (settings.keys() & RECIPE.keys()) - tuned.keys():
                used[key].append((job.method, _setting(settings[key])))
    recipe, exceptions = [], []
    for key, uses in used.items():
        for usual, _ in Counter(value for _, value in uses).most_common(1):
            recipe.append(f"{RECIPE[key]} {usual}")
            exceptions += [f"{titles[m]} ({RECIPE[key]} {v})" for m, v in sorted(set(uses)) if v != usual]
    own = [titles[method] for method in comparison.methods if cards[method].own_backbone]
    sentences = [
        f"Methods trained by gradient share one encoder per view and one recipe: {listing(recipe)}."
        * bool(recipe),
        f"The exceptions are {listing(exceptions)}." * bool(exceptions),
        f"Methods that bring their own backbone: {listing(own, most=40)}." * bool(own),
    ]
    return " ".join(filter(None, sentences))


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return " × ".join(map(str, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
