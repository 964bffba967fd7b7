"""Made-up `Results` of any size, for testing the report without training anything."""

import json
import zlib
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from viewbench.reports.results import SETUP, DatasetCard, MethodCard, Results

FAULTS = {"noise": [0.5, 1, 2, 5], "swap": [0.25, 0.5, 1], "gain": [0.2, 2, 5], "conflict": [1]}
RECIPE = {"hidden": 128, "dropout": 0.2, "scaling": "standard", "optimizer": "adamw", "lr": 0.005}
RECIPE |= {"weight_decay": 0.01, "schedule": "cosine", "batch_size": 128, "epochs": 100}
METRICS = ["accuracy", "precision_macro", "recall_macro", "f1_macro", "nll", "brier", "ece", "error_auroc"]
SCORES = ["accuracy", "nll", "error_auroc", "corruption_auroc"]
STRESS = ["key", "dataset", "method", *SETUP, "seed", "fold", "fault", "severity", "view", *SCORES]
TEST_ROWS = 200


def generator(*parts):
    return np.random.default_rng(zlib.crc32(repr(parts).encode()))


def make_results(
    methods=("alpha", "beta", "gamma"),
    datasets=("one", "two"),
    *,
    seeds=5,
    folds=1,
    accuracy=None,
    classes=("a", "b", "c", "d"),
    views=("left", "right", "top"),
    faults=None,
    variants=(),
    sweeps=(),
    **setup,
):
    """Earlier methods are better and slower. The first has the studies, signals and matrices.

    `accuracy` maps a method, or (method, dataset), to its accuracy on each split.
    """
    setup = {"protocol": "fair", "split": "holdout", "label_noise": "", "trials": 0} | setup
    studies = [("Parts", variant, np.nan) for variant in variants]
    studies += [(setting, "", value) for setting in sweeps for value in (0, 0.5, 1, 2, 4)]
    jobs = {}
    for (place, method), dataset in product(enumerate(methods), datasets):
        given = (accuracy or {}).get((method, dataset), (accuracy or {}).get(method))
        splits = list(product(range(len(given) // folds if given else seeds), range(folds)))
        level = generator(dataset).uniform(0.8, 0.95) + generator(method, dataset).normal(0, 0.01)
        for study, variant, value in [("", "", np.nan), *(studies if place == 0 else [])]:
            for index, (seed, fold) in enumerate(splits):
                key = repr((method, dataset, study, variant, value, seed, fold, *setup.values()))
                drawn = level - 0.1 * place / len(methods) + generator(key).normal(0, 0.008)
                score = given[index] if given else round(drawn * TEST_ROWS) / TEST_ROWS
                job = {"key": key, "dataset": dataset, "method": method, "seed": seed, "fold": fold, **setup}
                job |= {"study": study, "variant": variant, "value": value}
                jobs[key] = job | _measurements(job, score, cost=len(methods) - place)
    stress = [
        row for job in jobs.values() if faults and not job["study"] for row in _stress(job, faults, views)
    ]
    return Results(
        jobs=pd.DataFrame(jobs.values()),
        robustness=pd.DataFrame(stress, columns=STRESS),
        declined=pd.DataFrame(columns=["dataset", "method", *SETUP, "reason"]),
        methods={
            name: MethodCard(name.upper(), "family", "paper", False, _bibtex(place))
            for place, name in enumerate(methods)
        },
        datasets={
            name: DatasetCard(
                5 * TEST_ROWS, tuple(classes), dict.fromkeys(views, 64), "0123abcd" * 4, "Made up."
            )
            for name in datasets
        },
        arrays=lambda key: _arrays(jobs[key], len(classes), len(views), faults or {}, methods[0]),
    )


def fail(results, method, dataset, seeds=(0,), error="The loss diverged."):
    jobs = results.jobs.copy()
    hit = (jobs.method == method) & (jobs.dataset == dataset) & jobs.seed.isin(seeds)
    jobs.loc[hit, ["status", "error"]] = "failed", error
    jobs.loc[hit, [*METRICS, "inference_ms", "latency_ms"]] = np.nan
    return replace(
        results, jobs=jobs, robustness=results.robustness[~results.robustness.key.isin(jobs.key[hit])]
    )


def decline(results, method, dataset, reason="It needs 90 GB."):
    hit = (results.jobs.method == method) & (results.jobs.dataset == dataset)
    row = results.jobs[hit][["dataset", "method", *SETUP]].head(1).assign(reason=reason)
    return replace(results, jobs=results.jobs[~hit], declined=pd.concat([results.declined, row]))


def with_card(results, method, **changes):
    return replace(results, methods={**results.methods, method: replace(results.methods[method], **changes)})


def combine(*parts):
    owners = {key: part for part in parts for key in part.jobs.key}
    frames = [
        pd.concat([getattr(part, name) for part in parts], ignore_index=True)
        for name in ("jobs", "robustness", "declined")
    ]
    methods = {name: card for part in parts for name, card in part.methods.items()}
    datasets = {name: card for part in parts for name, card in part.datasets.items()}
    return Results(*frames, methods, datasets, lambda key: owners[key].arrays(key))


def _bibtex(place):
    return f"@misc{{entry{place}, key = {{{place}}}, title = {{Made-up entry {place}}}, year = {{2024}}}}"


def _measurements(job, score, cost):
    tuned = {"lr": 0.001 * (job["seed"] + 1), "detach": True} if job["trials"] else {}
    timing = np.nan if job["study"] else cost * generator(job["method"]).uniform(0.8, 1.2)
    values = [score, score - 0.01, score - 0.02, score - 0.015, 3 * (1 - score), 1 - score, 0.03, 0.85]
    return dict(zip(METRICS, values, strict=True)) | {
        **{"status": "ok", "error": "", "train_rows": 4 * TEST_ROWS, "test_rows": TEST_ROWS, "device": "cpu"},
        **{"params": 1000.0 * cost**2, "training_params": 0.0, "train_seconds": 0.5 * cost},
        **{"inference_ms": timing, "latency_ms": 0.1 * timing},
        **{"settings": json.dumps(RECIPE | tuned), "tuned": json.dumps(tuned)},
    }


def _stress(job, faults, views):
    """Each step up a fault's severities costs five points, and the nth view is worth n points."""
    cases = [
        ("clean", 0.0, "", 0),
        *(("without_view", 1.0, view, n / 100) for n, view in enumerate(views, 1)),
    ]
    cases += [(fault, level, "", n / 20) for fault in faults for n, level in enumerate(faults[fault], 1)]
    for fault, severity, view, loss in cases:
        scores = {"accuracy": job["accuracy"] - loss, "corruption_auroc": 0.5 + loss if loss else np.nan}
        yield job | {"fault": fault, "severity": severity, "view": view} | scores


def _arrays(job, classes, views, faults, special):
    """The first rows are the correct ones, as many as the job's accuracy says; view v gets (v + 1) tenths."""
    random, rows = generator(job["key"]), np.arange(TEST_ROWS)
    labels, correct = rows % classes, rows < round(job["accuracy"] * TEST_ROWS)
    confidence = np.where(correct, random.uniform(0.7, 1, TEST_ROWS), random.uniform(0.51, 0.9, TEST_ROWS))
    probs = np.repeat((1 - confidence[:, None]) / (classes - 1), classes, axis=1)
    probs[rows, np.where(correct, labels, (labels + 1) % classes)] = confidence
    epochs = np.arange(1.0, 101)
    right = rows < TEST_ROWS * np.arange(1, views + 1)[:, None] // 10
    arrays = {
        **{"rows": rows, "labels": labels, "probs": probs, "uncertainty": 1 - confidence},
        "curve": np.c_[epochs, random.uniform(1, 2) / epochs**0.7, 1 - 0.5 / epochs],
        "view_predictions": np.where(right, labels, (labels + 1) % classes),
        "view_weights": random.dirichlet(np.arange(2, views + 2), TEST_ROWS).T,
        **{f"stress/{fault}": random.beta(3, 4, TEST_ROWS) for fault in faults},
    }
    if job["seed"] == job["fold"] == 0:
        centres = random.normal(size=(views, classes, 16))
        arrays["embeddings"] = centres[:, labels] + random.normal(0, 0.7, (views, TEST_ROWS, 16))
        if job["method"] == special:
            arrays["signals/consensus"] = random.random((views, TEST_ROWS))
            arrays["matrices/graph"] = random.random((views, views))
            arrays["matrices/embedding"] = random.normal(size=(views, 256))
    return arrays
