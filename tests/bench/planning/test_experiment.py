from pathlib import Path

import pytest

from viewbench.errors import InputError
from viewbench.methods.settings import MethodError
from viewbench.planning.cells import plan_variants
from viewbench.planning.experiment import Experiment, suite_names
from viewbench.planning.selection import open_registry, select_datasets, select_methods, select_settings

REGISTRY, _ = open_registry()
CARG, TMC, ECML = (REGISTRY[name] for name in ("carg", "tmc", "ecml"))
EXAMPLE = Path(__file__).parents[3] / "examples" / "entropy_gate.py"


def names(**options):
    experiment = Experiment.of(**options)
    return [method.name for method in select_methods(experiment, *open_registry(experiment.plugins))]


def test_names_repeat_or_take_commas():
    assert names(methods=["carg, TMC", "ecml", "carg"]) == ["carg", "tmc", "ecml"]


def test_a_path_may_hold_a_comma(tmp_path):
    (tmp_path / "a,b").mkdir()
    assert Experiment.of(datasets=str(tmp_path / "a,b")).datasets == [str(tmp_path / "a,b")]


def test_a_plugins_method_joins_the_run():
    assert names(methods="tmc", plugins=EXAMPLE) == ["tmc", "entropy_gate"]
    assert len(names(plugins=EXAMPLE)) == 11


@pytest.mark.parametrize("suite", suite_names())
def test_built_in_suites_name_real_things(suite):
    experiment = Experiment.of(suite)
    methods = select_methods(experiment, REGISTRY, [])
    assert len(plan_variants(experiment, methods)) == len(methods) > 5


def test_a_suite_file_says_all_that_flags_say_and_flags_win(tmp_path):
    (tmp_path / "gate.py").write_text("")
    (tmp_path / "mine.toml").write_text(
        'plugins = ["gate.py"]\nseeds = 2\ntune = 4\n'
        '[set]\nepochs = 9\ncarg.alpha = 2\n[roles]\nlabel = "fault"'
    )
    experiment = Experiment.of(tmp_path / "mine.toml", seeds=3, tune=None, set={"epochs": "7"}, roles={})
    assert (experiment.seeds, experiment.tune, experiment.roles.label) == (3, 4, "fault")
    assert experiment.set == {"epochs": "7", "carg.alpha": 2}
    assert experiment.plugins == [tmp_path / "gate.py"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite": "leaderbord"}, "did you mean 'leaderboard'"),
        ({"suite": "nowhere.toml"}, "does not exist"),
        ({"seed": 3}, "unknown option 'seed'; did you mean 'seeds'"),
        ({"seeds": 0}, "seeds = 0"),
        ({"protocol": "fiar"}, "'fair' or 'paper'"),
        ({"label_noise": "uniform:2"}, "uniform:RATE"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        Experiment.of(**options)


def test_a_bare_setting_reaches_every_method_that_has_it_and_a_named_one_wins():
    changes = select_settings({"carg.gamma": "3", "gamma": "0.5", "epochs": "7"}, [CARG, TMC, ECML])
    assert changes == {CARG: {"gamma": 3, "epochs": 7}, TMC: {"epochs": 7}, ECML: {"gamma": 0.5, "epochs": 7}}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("epoch", "5", "did you mean 'epochs'"),
        ("carg.alfa", "1", "did you mean 'alpha'"),
        ("crag.alpha", "1", "did you mean 'carg'"),
        ("epochs", "1.5", "a whole number"),
        ("epochs", "0", "at least 1"),
        ("lr", "nan", "at least 0"),
        ("dropout", "1", "0 to 0.95"),
        ("confidence", "top", "max, entropy"),
        ("detach_weights", "maybe", "true or false"),
    ],
)
def test_bad_settings(key, value, message):
    with pytest.raises((InputError, MethodError), match=message):
        select_settings({key: value}, [CARG, TMC])


@pytest.fixture
def no_files(monkeypatch, tmp_path):
    monkeypatch.delenv("VIEWBENCH_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.usefixtures("no_files")
def test_a_suite_skips_what_is_not_at_hand_but_a_name_is_an_error():
    datasets, skipped = select_datasets(Experiment.of("paper"))
    assert list(datasets) == ["handwritten"]
    assert any("voxceleb" in reason and "by hand" in reason for reason in skipped)
    with pytest.raises(ValueError, match="voxceleb"):
        select_datasets(Experiment.of("paper", datasets="handwritten,voxceleb"))
    with pytest.raises(InputError, match="none of the datasets is available"):
        select_datasets(Experiment.of("assodmvc"))


def test_datasets_named_beside_a_suite_get_its_studies():
    assert Experiment.of("paper").sweep_datasets
    assert not Experiment.of("paper", datasets="breast_cancer").sweep_datasets


def test_python_takes_a_suites_nested_settings_and_a_home_folder():
    experiment = Experiment.of(set={"epochs": 3, "carg": {"alpha": 2}}, out="~/runs")
    assert (experiment.set, experiment.out) == ({"epochs": 3, "carg.alpha": 2}, Path.home() / "runs")
