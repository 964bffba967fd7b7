"""The real command line, in a process of its own."""

import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "viewbench"]
PATIENCE = 300  # seconds; only a hang should reach it, even on a crowded machine


def viewbench(*arguments, status=0, **options):
    """Run to the end, and check the exit status. `options` are those of `subprocess.run`, such as `cwd`."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start_viewbench(*arguments, **options):
    """Start in a process group of its own, as a shell would. Both output streams go to `stdout`."""
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "process_group": 0}
        | options,
    )


def wait_until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
