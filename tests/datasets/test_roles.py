import pytest

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.roles import Roles


def test_a_single_file_has_its_settings_beside_it_and_flags_win(tmp_path):
    (tmp_path / "pumps.toml").write_text('\ufeffid = "run"\nlabel = "fault"\nignore = "notes"', "utf-8")
    roles = Roles(label="state").with_settings_of(tmp_path / "pumps.csv")
    assert roles == Roles(id="run", label="state", ignore=("notes",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lable = "x"', "unknown key 'lable'"),
        ("missing = [-999]", "missing must be a list of quoted"),
        ('id = ["a"]', "id must be in quotes"),
        ('decimal = "comma"', "decimal must be"),
        ("id = run", "Invalid value"),
    ],
)
def test_faulty_settings_are_refused(tmp_path, text, message):
    (tmp_path / "dataset.toml").write_text(text)
    with pytest.raises(DatasetError, match=f"dataset.toml: {message}"):
        Roles().with_settings_of(tmp_path)
