import signal

import psutil
import pytest
from command_line import PATIENCE, start_viewbench
from small_runs import toy_command, wait_for_end, waiting_process
from soak import ctrl_c, kill, soak, terminate


@pytest.mark.parametrize(("blow", "status"), [(ctrl_c, 130), (terminate, 143), (kill, -signal.SIGKILL)])
def test_a_stopped_run_leaves_no_process_and_says_how_to_resume(tmp_path, blow, status):
    (tmp_path / "waits").touch()
    run = start_viewbench(*toy_command(tmp_path, "waits", "--no-track"), cwd=tmp_path)
    worker, children = waiting_process(tmp_path), psutil.Process(run.pid).children(recursive=True)
    assert worker in children
    blow(run)
    output, _ = run.communicate(timeout=PATIENCE)
    wait_for_end(children)
    assert run.returncode == status
    farewell = [] if blow is kill else ["Stopped. Finished jobs are kept, and the same command resumes."]
    assert [line for line in output.splitlines() if not line.startswith("Training: ")] == farewell


def test_a_short_soak(tmp_path):
    assert soak(tmp_path, kills=2, seed=0, experiment=["sound,raises,diverges"]) >= 1
