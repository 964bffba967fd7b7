import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest

from viewbench.contract import toy
from viewbench.digests import source_digest
from viewbench.planning.cells import plan_cells, plan_studies, plan_variants
from viewbench.planning.experiment import Experiment
from viewbench.planning.selection import open_registry

REGISTRY, _ = open_registry()
DATA = toy()


def cells(methods=("carg",), data=DATA, changes=None, **options):
    return plan_cells(Experiment.of(**options), [data], {REGISTRY[name]: changes or {} for name in methods})


def key(**options):
    return cells(**options)[0].jobs[0].key


def test_every_method_gets_the_same_partitions_and_folds_cover_every_row_once():
    first, second = cells(["carg", "tmc"], split="kfold", seeds=2)
    assert [job.partition for job in first.jobs] == [job.partition for job in second.jobs]
    assert sorted(np.concatenate([job.partition.test for job in first.jobs[:5]])) == list(range(len(DATA)))
    assert len({job.key for job in [*first.jobs, *second.jobs]}) == 20


def test_the_key_ignores_names_spellings_and_the_rest_of_the_run():
    assert key() == key(seeds=9, methods=["carg", "tmc"]) == key(data=replace(DATA, name="other"))
    assert key(changes={"alpha": "2", "epochs": 5}) == key(changes={"epochs": "5", "alpha": 2.0})
    assert key(changes={"alpha": 1}) == key()


def test_the_key_covers_data_split_protocol_and_settings():
    other = replace(DATA, views={name: view + 1 for name, view in DATA.views.items()})
    keys = [key(), key(data=other), key(split="kfold"), key(protocol="paper"), key(changes={"alpha": 2})]
    assert len(set(keys)) == len(keys)


def test_the_voting_rules_share_one_fit_unless_a_subclass_learns_differently():
    assert len({cell.jobs[0].fitting.key for cell in cells(["bv", "ssv", "mr"])}) == 1
    own = type("Own", (REGISTRY["ssv"],), {"loss": lambda self, output, batch: 0})
    assert own.trained_as() is own


def test_studies_come_from_the_method_and_the_suite_and_share_equal_jobs():
    extra = {
        "ablations": {"carg": {"Mine": {"cold": {"temperature": 0.1}}}},
        "sweeps": {"carg": {"lr": [0.1]}},
    }
    experiment, [main] = Experiment.of(studies=True, **extra), cells()
    variants = plan_variants(experiment, [REGISTRY["carg"]])
    keys = {cell.variant.label: cell.jobs[0].key for cell in plan_studies(experiment, [main], variants)}
    assert {"no_uniq", "theta=0.05", "lambda_cal=5", "cold", "lr=0.1"} <= keys.keys()
    assert keys["full"] == keys["alpha=1"] == main.jobs[0].key != keys["alpha=0"] == keys["no_conf"]
    only_tables = plan_studies(Experiment.of(sweep_datasets="pie"), [main], variants)
    assert [cell.variant.label for cell in only_tables] == ["full", "no_conf", "no_cons", "no_uniq", "cold"]


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """The source digest of a class that imports a helper beside it."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(body="x = 1", helper="y = 1", unrelated="z = 1"):
        package = f"package_{len(list(tmp_path.iterdir()))}"
        (tmp_path / package).mkdir()
        files = {"__init__": "", "helper": helper, "unrelated": unrelated}
        for name, text in (files | {"own": f"from . import helper\nclass Own:\n    {body}"}).items():
            (tmp_path / package / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        importlib.import_module(f"{package}.unrelated")
        return source_digest(importlib.import_module(f"{package}.own").Own)

    yield write
    for name in [name for name in sys.modules if name.startswith("package_")]:
        del sys.modules[name]


def test_only_a_change_of_code_that_a_method_uses_changes_its_digest(digest_of):
    assert digest_of() == digest_of(body='"""Words."""\n    x=1  # more') == digest_of(unrelated="z = 2")
    assert len({digest_of(), digest_of(body="x = 2"), digest_of(helper="y = 2")}) == 3
