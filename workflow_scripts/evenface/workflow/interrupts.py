"""Ctrl-C and SIGTERM end a run and its jobs, with one line.

Left alone, Snakemake waits for local jobs after SIGTERM, however long they take.
"""

import atexit
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

import psutil

GRACE_SECONDS = 2
"""A job gets this long after Ctrl-C to save its last rows, and after SIGTERM to end."""

interrupted = threading.Event()


def end_on_signals() -> None:
    """Take over both signals. Snakemake's scheduler takes SIGTERM back, so call it again then."""
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            with suppress(ValueError):  # Snakemake's API was called outside the main thread
                signal.signal(number, _end)


def _end(number: int, _: object) -> None:
    if interrupted.is_set():
        return
    interrupted.set()
    message = "\nevenface: the run was interrupted. The same command carries on from here."
    atexit.register(print, message, file=sys.stderr)
    jobs = psutil.Process().children(recursive=True)
    delay = GRACE_SECONDS if number == signal.SIGINT else 0
    for seconds, sent in (delay, signal.SIGTERM), (delay + GRACE_SECONDS, signal.SIGKILL):
        timer = threading.Timer(seconds, _send, [jobs, sent])
        timer.daemon = True
        timer.start()
    sys.exit(128 + number)  # on which Snakemake cancels the jobs that it has submitted


def _send(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
