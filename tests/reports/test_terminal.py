import io
import re
import subprocess
import sys

import pytest
from report_checks import AWKWARD
from rich.cells import cell_len
from rich.console import Console
from synthetic_results import make_results

from viewbench.reports.terminal import print_leaderboard


def printed(results, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_leaderboard(results, Console(file=stream, width=80))
    stream.seek(0)
    return stream.read()


def test_a_wide_table_loses_no_number_at_80_columns():
    text = printed(make_results(datasets=[f"a rather long dataset name {number}" for number in range(12)]))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert len(re.findall(r"\d\d\.\d\d ± \d\.\d\d", text)) == 3 * 12


def test_a_pipe_still_shows_best_and_second():
    text = printed(make_results(["a", "b"], ["d"], accuracy={"a": [0.9], "b": [0.8]}))
    assert "90.00*" in text
    assert "80.00+" in text


def test_names_are_neither_markup_nor_control_codes():
    text = printed(make_results(datasets=AWKWARD))
    assert "[/bold]" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_encoding_still_prints(encoding):
    assert "Efficiency" in printed(make_results(datasets=AWKWARD), encoding)


@pytest.mark.parametrize(("module", "slow"), [("terminal", "scipy.stats jinja2"), ("render", "")])
def test_nothing_slow_is_imported_before_it_is_needed(module, slow):
    code = f"import sys, viewbench.reports.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "matplotlib", "sklearn", *slow.split()} & {*loaded}
