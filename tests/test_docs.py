"""The manual's examples work: each page's `bash` and `python` blocks run in order in one empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FENCE = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<language>\w*)[^\n]*\n(?P<code>.*?)^ *(?P=fence) *$", re.M | re.S
)
BASH = ["bash", "-e", "-o", "pipefail", "-c"]


def script_of(page):
    """One Python program, in which each block starts on its line of the page, for the tracebacks."""
    script = ""
    for block in FENCE.finditer(page):
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        if block["language"] == "bash":
            code = f"__import__('subprocess').run({[*BASH, code]!r}, check=True)\n"
        elif block["language"] != "python":
            continue
        script += "\n" * (page.count("\n", 0, block.start("code")) - script.count("\n")) + code
    return script


def run_page(page, scratch):
    script, folder = scratch / "page.py", scratch / "folder"
    script.write_text(script_of(page), "utf-8")
    folder.mkdir()
    if (ROOT / "examples").is_dir():
        shutil.copytree(ROOT / "examples", folder / "examples")
    environment = {name: value for name, value in os.environ.items() if name != "VIEWBENCH_DATA"}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment["VIEWBENCH_OFFLINE"] = "1"
    # As in a notebook, the code has no file of its own and can import from its folder.
    command = [sys.executable, "-u", "-c", "exec(compile(open(0, 'rb').read(), 'page', 'exec'))"]
    with script.open("rb") as source:
        return subprocess.run(
            command, stdin=source, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
        )


@pytest.mark.parametrize("page", sorted((ROOT / "docs").rglob("*.md")), ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path):
    if not script_of(text := page.read_text("utf-8")):
        pytest.skip("the page has no bash or python block")
    done = run_page(text, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_blocks_share_their_folder_and_variables_and_any_failing_command_fails_the_page(tmp_path):
    blocks = [
        ("python", "word = 'kept'"),
        ("text", "never run"),
        ("bash", "echo written > note"),
        ("python", "print(word, open('note').read())"),
        ("bash", "false | cat\necho unreached"),
    ]
    done = run_page("".join(f"```{language}\n{code}\n```\n" for language, code in blocks), tmp_path)
    assert (done.returncode, done.stdout.strip()) == (1, "kept written")
    assert '"page", line 14' in done.stderr


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]), ids=lambda page: page.name
)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
