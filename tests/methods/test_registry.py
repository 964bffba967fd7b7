import sys
from inspect import getfile
from pathlib import Path

import pytest
from torch import nn

import viewbench.methods
from viewbench.methods import Dial, Range, Task
from viewbench.methods.description import markdown_table
from viewbench.methods.registry import Registry
from viewbench.methods.settings import MethodError
from viewbench.planning.selection import open_registry

EXAMPLE = (Path(__file__).parents[2] / "examples" / "entropy_gate.py").read_text()


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    for name in ("viewbench.methods.dropped", "installed"):
        sys.modules.pop(name, None)


def test_a_file_dropped_into_the_package_is_found_and_a_broken_one_hides_nothing(folder, monkeypatch):
    (folder / "dropped.py").write_text(EXAMPLE)
    (folder / "cracked.py").write_text("\nimport no_such_library")
    monkeypatch.setattr(viewbench.methods, "__path__", [*viewbench.methods.__path__, str(folder)])
    registry = Registry()
    assert {"entropy_gate", "carg"} <= registry.keys()
    [message] = registry.broken
    assert "viewbench.methods.cracked" in message
    assert "no_such_library' (line 2)" in message
    with pytest.raises(MethodError, match="cracked is broken"):
        registry.find("cracked")


@pytest.mark.parametrize("target", ["installed", "installed:EntropyGate"])
def test_an_entry_point_is_found(folder, monkeypatch, target):
    (folder / "installed.py").write_text(EXAMPLE)
    (info := folder / "installed-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: installed\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[viewbench.methods]\ngate = {target}\nghost = nowhere\n")
    monkeypatch.syspath_prepend(folder)
    registry = Registry()
    assert registry.find("entropy_gate").title == "Entropy gate"
    assert ["plugin ghost is broken" in message for message in registry.broken] == [True]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (EXAMPLE.replace("    def fuse", "    lr = 0.1\n    def fuse"), r"write `lr = Dial\(0.1\)`"),
        ("def (:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (EXAMPLE.replace('"entropy_gate"', '"carg"'), "'carg' is taken"),
        (EXAMPLE.replace('"entropy_gate"', '"../x"'), "lower-case letters"),
        (EXAMPLE.replace('"entropy_gate"', '"all"'), "stands for several"),
        (EXAMPLE.replace('{"sharpness": 0}', '{"sharpnes": 0}'), "did you mean 'sharpness'"),
        (EXAMPLE.replace("    name, title =", "    _, title ="), "EntropyGate needs a `name`"),
    ],
)
def test_a_broken_plugin_is_reported_by_name(tmp_path, source, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(MethodError, match=rf"mine\.py is broken: .*{cause}"):
        Registry().add_file(tmp_path / "mine.py")


def test_an_edited_plugin_is_loaded_anew(tmp_path):
    for default in (1.0, 2.0):
        (tmp_path / "mine.py").write_text(EXAMPLE.replace("Dial(1.0", f"Dial({default}"))
        [method] = Registry().add_file(tmp_path / "mine.py")
        assert method.resolve({})["sharpness"] == default


def test_the_manuals_table_is_the_registrys():
    """`viewbench methods --markdown` prints it."""
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8")
    built_in = [
        method for method in open_registry()[0].values() if method.__module__.startswith("viewbench.")
    ]
    assert markdown_table(built_in) in page


def test_a_layer_cannot_take_a_settings_name():
    with pytest.raises(MethodError, match="dropout is a setting"):
        Registry()["average"](Task((1,), 2, 1)).dropout = nn.Dropout()


def test_a_built_in_file_given_as_a_plugin_is_its_own_method():
    registry = Registry()
    assert registry.add_file(Path(getfile(registry["carg"]))) == [registry["carg"]]


@pytest.mark.parametrize("declared", [{"search": Range(-1, 1)}, {"sweep": (1, -1)}])
def test_a_search_or_sweep_beyond_a_settings_bounds_is_refused_at_once(declared):
    method = type("Shifted", (Registry()["average"],), {"name": "shifted", "shift": Dial(0.0, **declared)})
    with pytest.raises(MethodError, match="shift must be at least 0"):
        Registry().add(method)
