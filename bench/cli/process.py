"""Behaving well as a process: when interrupted, when piped into `head`, and when there is little to do."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn

from viewbench.cli import console

SECONDS_TO_TIDY_UP = 5


def spare_garbage_collection() -> None:
    """Importing torch makes a million lasting objects, which Python would sweep again and again."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def outlive_readers() -> None:
    """Output that nobody reads any more is dropped, and the command goes on to its own exit status."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is getattr(sys, f"__{name}__") and not stream.isatty():
            pipe = io.BufferedWriter(_ForgivingPipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))


class _ForgivingPipe(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


@contextmanager
def interruptible(farewell: str) -> Iterator[None]:
    """Ctrl-C or SIGTERM unwinds the command, says `farewell`, and exits with 128 plus the signal.

    Stopping dead loses nothing either, so that is what a second signal or a slow unwinding does.
    """
    received: list[int] = []

    def leave() -> NoReturn:
        show_cursor = "\x1b[?25h\n" if console.err.is_terminal else ""
        try:
            os.write(2, f"{show_cursor}{farewell}\n".encode())
        finally:
            os._exit(128 + received[0])

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
        if len(received) > 1 or "<frozen importlib._bootstrap>" in files:
            leave()  # an exception in the middle of an import can crash a compiled library
        sys.unraisablehook = lambda _: None  # in case it lands in a finaliser
        threading.Timer(SECONDS_TO_TIDY_UP, leave).start()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            leave()
