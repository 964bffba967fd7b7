"""The ways in which a real process can end. These tasks load no torch, so a restart is cheap."""

import os
import pickle
import signal
import sys
import threading
import time
from types import SimpleNamespace

import cloudpickle
import joblib
import psutil
import pytest
from command_line import wait_until

from viewbench.scheduling.worker import Failure, Parcel, Worker, source_checksums


@pytest.fixture
def perform(tmp_path):
    worker = Worker("", tmp_path / "log")
    joblib.dump(None, tmp_path / "data")

    def perform(action, timeout=None, sources=None, content=None):
        task = SimpleNamespace(perform=lambda *_: action())
        parcel = Parcel(content or cloudpickle.dumps((task, {})), sources or {}, timeout, 1)
        return worker.perform(parcel, tmp_path / "data")

    yield perform
    worker.stop()


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: os._exit(3), "its worker exited with code 3"),
        (lambda: signal.raise_signal(signal.SIGSEGV), "its worker was killed by SIGSEGV"),
        (lambda: sys.exit("enough"), "SystemExit: enough"),
    ],
)
def test_an_ending_is_named_and_the_next_task_runs(perform, action, cause):
    failure = perform(action)
    assert failure.cause == cause
    assert ("<lambda>" in failure.log) == ("code 3" not in cause)
    assert perform(list) == []


def test_a_hang_ends_at_the_timeout_and_shows_where(perform):
    failure = perform(lambda: time.sleep(600), timeout=0.3)
    assert (failure.cause, failure.worker_died) == ("it ran past the timeout of 0.3 s", False)
    assert "in <lambda>" in failure.log


def test_a_death_while_idle_costs_no_task(perform):
    process = psutil.Process(perform(os.getpid))
    process.kill()
    wait_until(lambda: process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)
    assert perform(os.getpid) != process.pid
    assert perform(list) == []


def test_a_death_in_the_middle_of_an_answer_is_noticed(perform):
    def answer_and_die():
        def die_while_sending():
            while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "_send":
                time.sleep(0.0001)
            os._exit(4)

        threading.Thread(target=die_while_sending).start()
        return bytes(10**8)

    assert perform(answer_and_die).cause == "its worker exited with code 4"


def test_ctrl_c_is_left_to_the_coordinator(perform):
    assert perform(lambda: os.kill(os.getpid(), signal.SIGINT) or time.sleep(0.1) or []) == []


def test_a_task_that_cannot_be_unpacked_fails(perform):
    content = pickle.dumps(Failure).replace(b"viewbench", b"viewbunch")
    assert perform(list, content=content).cause == "ModuleNotFoundError: No module named 'viewbunch'"


def test_other_source_is_refused(perform):
    sources = source_checksums({"viewbench"})
    assert perform(list, sources=sources) == []
    assert perform(list, sources=sources | {"viewbench.child": 0}).other_source


def test_a_fault_of_the_card_costs_its_process_and_any_other_error_does_not(perform):
    def fail(message):
        raise RuntimeError(message)

    first = perform(os.getpid)
    perform(lambda: fail("no luck"))
    assert perform(os.getpid) == first
    assert "CUDA error" in perform(lambda: fail("CUDA error: device-side assert triggered")).cause
    assert perform(list) == []
    assert perform(os.getpid) != first
