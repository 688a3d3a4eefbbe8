"""A process that imports the steps of one environment once, and forks itself for each job.

`warm.py` starts it with one end of a socket pair as its standard input. That socket has no address,
so only the run can reach it, and it closes however the run ends. For each job, the run passes two
descriptors through it: a socket for the request and its answers, and a pipe for the job's output.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from evenface.forks import can_fork
from evenface.steps.__main__ import main

_succeeded = threading.Event()


def serve(ahead: list[str]) -> dict[str, Any]:
    """Return a request in each job's process. Between requests, import the modules `ahead`."""
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    on_interrupt = signal.getsignal(signal.SIGINT)
    if on_interrupt != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    while True:
        while ahead and not select.select([control], [], [], 0)[0]:
            _load([ahead.pop(0)])
        if not (descriptors := socket.recv_fds(control, 1, 2)[1]):
            _reap(0)
            os._exit(0)
        with socket.socket(fileno=descriptors[0]) as channel, channel.makefile() as lines:
            request = json.loads(lines.readline() or os._exit(0))
            _load(request["modules"])
            request["afresh"] = not can_fork()
            _reap(os.WNOHANG)
            if os.fork() == 0:
                control.close()
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                if job := os.fork():
                    os.close(descriptors[1])
                    _watch(job, channel)
                signal.signal(signal.SIGINT, on_interrupt)
                for stream in 1, 2:
                    os.dup2(descriptors[1], stream)
                os.close(descriptors[1])
                return request
        os.close(descriptors[1])


def _load(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):  # the job meets the same error, and reports it in its log
            import_module(name)
    sys.stdout.flush()
    gc.freeze()  # or a job's collector would touch, and so copy, every page of the libraries


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _watch(job: int, channel: socket.socket) -> NoReturn:
    """Tell the run the job's process and how it ended. If the run ends first, kill the job."""

    def kill_with_run() -> None:
        with suppress(OSError):
            channel.recv(1)
        with suppress(ProcessLookupError):  # the run also hangs up once the job has ended
            os.kill(job, signal.SIGKILL)

    start = time.monotonic()
    threading.Thread(target=kill_with_run).start()
    with suppress(OSError):
        channel.sendall(b"%d\n" % job)
    _, status, used = os.wait4(job, 0)
    seconds = time.monotonic() - start, used.ru_utime + used.ru_stime
    ending = os.waitstatus_to_exitcode(status), *seconds, used.ru_maxrss / 1024
    with suppress(OSError):
        channel.sendall(json.dumps(ending).encode() + b"\n")
    os._exit(0)


def work(arguments: list[str], variables: dict[str, str], afresh: bool, **_: object) -> None:
    """Do what `python -m evenface.steps` does with these arguments and environment variables."""
    os.environ.update(variables)
    if afresh:  # a library has started a thread, whose locks a fork may have copied while held
        os.execv(sys.executable, [sys.executable, "-P", "-m", "evenface.steps", *arguments])
    step, threads = arguments[1], os.environ["OMP_NUM_THREADS"]
    Path("/proc/self/comm").write_text(step)  # the name in `top`
    import_module("tempfile").tempdir = None  # type: ignore[attr-defined]
    if random := sys.modules.get("numpy.random"):
        random.seed()
    if threads != "1":
        import_module("threadpoolctl").threadpool_limits(int(threads))
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(int(threads))
    gc.enable()
    main(*arguments)
    _succeeded.set()


def _leave() -> None:
    """Once all other exit handlers have run, spare a job the dismantling of its libraries."""
    if _succeeded.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    gc.disable()
    atexit.register(_leave)
    work(**serve(sys.argv[1:]))
