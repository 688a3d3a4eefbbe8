"""A process that imports the steps of one environment once, and forks itself for each local job.

The run's `Server` starts it with one end of a socket pair as its standard input. That socket has no
address, so only the run can reach it, and it closes however the run ends. For each job, the run
passes two descriptors through it: a socket for the request and its answers, and a pipe for the
job's output. `serve` and what follows it are the other side.
"""

import atexit
import gc
import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from evenface.workflow.location import WORKFLOW
from evenface.workflow.steps.__main__ import main

THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "GOTO_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"),
)
"""The variables that Snakemake sets to a job's threads, as it sets `TEMPORARY` to its `tmpdir`."""
TEMPORARY = ("TMPDIR", "TMP", "TEMPDIR", "TEMP")
ONE_THREAD = dict.fromkeys(THREAD_LIMITS, "1") | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}
"""With these, no library starts a thread when it is imported."""
KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""The limits that glibc works its way up to. Below them, each temporary array takes new pages.
Arrow's own allocator would have the system clear huge pages for each job."""

PAUSE = 0.15
"""Seconds of quiet before importing ahead, once jobs run side by side. Short ones would queue."""
Activation = Callable[[str], str]
"""Puts the activation of a conda environment in front of a shell command."""


class Ending(NamedTuple):
    """A job's exit status, which is negative for a signal, and what it used."""

    status: int
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0


def variables_of(threads: int, tmpdir: str | None) -> dict[str, str]:
    """Return the environment variables that Snakemake would give a job's shell."""
    folders = dict.fromkeys(TEMPORARY, tmpdir) if tmpdir else {}
    return dict.fromkeys(THREAD_LIMITS, str(threads)) | folders


class Server:
    """A fork server, which is started again if something has killed it.

    It imports the modules `ahead` while no job is waiting.
    """

    def __init__(self, activated: Activation = str, ahead: Iterable[str] = ()) -> None:
        words = ["python", "-P", "-m", "evenface.workflow.fork_server", *dict.fromkeys(ahead)]
        # Not the package's own parent: once installed, that would hide the environment's libraries.
        source = shlex.quote(str(WORKFLOW / "workflow_scripts"))
        self._command = activated(f"PYTHONPATH={source} exec {shlex.join(words)}")
        self._lock = threading.Lock()
        self._ahead: list[str] = []
        self._start()

    def _start(self) -> None:
        self._inherited = dict(os.environ)
        self._control, theirs = socket.socketpair()
        with theirs:
            # With a socket for its input, bash may read ~/.bashrc, which can change the PATH.
            words = ["bash", "--norc", "-c", self._command]
            variables = KEEP_FREED_MEMORY | self._inherited | ONE_THREAD
            self.process = subprocess.Popen(words, stdin=theirs.fileno(), env=variables)

    def import_ahead(self, modules: Iterable[str]) -> None:
        """Replace the modules `ahead`. It hears of them with the next job."""
        self._ahead = [*dict.fromkeys(modules)]

    def kill(self) -> None:
        """End a server that has no job, even while conda is still activating its environment."""
        import psutil  # which the jobs' environments lack

        with suppress(psutil.Error):
            (shell := psutil.Process(self.process.pid)).suspend()
            children = shell.children(recursive=True)
            for process in shell, *children:
                with suppress(psutil.Error):
                    process.kill()
        self.close()

    def close(self) -> None:
        """End the server, and any job that it still has."""
        self._control.close()
        self.process.wait()

    def run(
        self,
        arguments: Sequence[str],
        log: Path,
        modules: Sequence[str] = (),
        variables: Mapping[str, str] = {},
        interrupted: Callable[[], bool] = bool,
    ) -> Ending:
        """Run a step, and copy what it prints to its log and to the terminal.

        Once the run is `interrupted`, nothing is said of how the job ended.
        """
        channel, theirs = socket.socketpair()
        reading, writing = os.pipe()
        with channel, channel.makefile() as answers, os.fdopen(reading, "rb", 0) as printed:
            with theirs, os.fdopen(writing, "wb"), self._lock:
                if self.process.poll() is not None:
                    self._control.close()
                    self._start()
                ahead, self._ahead = self._ahead, []
                with suppress(ConnectionError):
                    socket.send_fds(self._control, [b"."], [theirs.fileno(), writing])
            changed = dict(os.environ.items() - self._inherited.items()) | dict(variables)
            request = {"arguments": arguments, "modules": modules, "variables": changed}
            request["ahead"] = ahead
            job = ending = ""
            with suppress(ConnectionError):
                channel.sendall(json.dumps(request).encode() + b"\n")
                job = answers.readline()
            with log.open("wb", 0) as file:

                def show(text: bytes) -> None:
                    sys.stderr.buffer.write(text)
                    sys.stderr.buffer.flush()
                    file.write(text)

                if job:
                    while text := printed.read(1 << 16):
                        show(text)
                    ending = answers.readline()
                if interrupted():
                    return Ending(*json.loads(ending)) if ending else Ending(1)
                if not ending:
                    show(b"evenface: the process that starts the jobs was stopped.\n")
                    return Ending(1)
                ended = Ending(*json.loads(ending))
                if ended.status < 0:
                    cause = signal.strsignal(-ended.status)
                    show(f"evenface: a signal ended the step {arguments[1]}: {cause}\n".encode())
                return ended


_succeeded = threading.Event()


class _Jobs:
    """The server's children. Each has a socket, on which the run learns its process and its end."""

    def __init__(self) -> None:
        self._running: dict[int, tuple[socket.socket, float]] = {}
        self.channels: dict[socket.socket, int] = {}
        signal.signal(signal.SIGCHLD, self._report)  # which is called in mid-import too

    def add(self, job: int, channel: socket.socket, start: float) -> None:
        with suppress(OSError):
            channel.sendall(b"%d\n" % job)
        self.channels[channel], self._running[job] = job, (channel, start)
        self._report()

    def _report(self, *_: object) -> None:
        for job, (channel, start) in [*self._running.items()]:
            with suppress(OSError):  # a nested call has reported it, or the run is gone
                ended, status, used = os.wait4(job, os.WNOHANG)
                if ended:
                    del self._running[job]
                    seconds = time.monotonic() - start, used.ru_utime + used.ru_stime
                    ending = os.waitstatus_to_exitcode(status), *seconds, used.ru_maxrss / 1024
                    channel.sendall(json.dumps(ending).encode() + b"\n")

    def hang_up(self, channel: socket.socket) -> None:
        """Answer the run's hanging up. It does so when the job has ended, or by ending first."""
        job = self.channels.pop(channel)
        if self._running.pop(job, None):
            with suppress(OSError):
                os.kill(job, signal.SIGKILL)
                os.waitpid(job, 0)
        channel.close()

    def forget(self) -> None:
        """Let go of them all, in a new job."""
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for channel in self.channels:
            channel.close()


def serve(ahead: list[str]) -> dict[str, Any]:
    """Return a request in each job's process. Between requests, import the modules `ahead`."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # to tell how the jobs took it
    control, jobs = socket.socket(fileno=os.dup(0)), _Jobs()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    pause = 0.0
    while True:
        ready = select.select([control, *jobs.channels], [], [], pause if ahead else None)[0]
        if not ready:
            _load([ahead.pop(0)])
            pause = 0
        for channel in jobs.channels.keys() & ready:
            jobs.hang_up(channel)
        if control not in ready:
            continue
        if not (descriptors := socket.recv_fds(control, 1, 2)[1]):
            _end(jobs)
        channel, output = socket.socket(fileno=descriptors[0]), descriptors[1]
        with channel.makefile() as lines:
            request = json.loads(lines.readline() or _end(jobs))
        ahead = request["ahead"] or ahead
        _load(request["modules"])
        request["afresh"], start = not can_fork(), time.monotonic()
        if job := os.fork():
            os.close(output)
            jobs.add(job, channel, start)
            pause = PAUSE if len(jobs.channels) > 1 else 0
            continue
        jobs.forget()
        control.close()
        channel.close()
        signal.signal(signal.SIGINT, on_interrupt)
        for stream in 1, 2:
            os.dup2(output, stream)
        os.close(output)
        return request


def _end(jobs: _Jobs) -> NoReturn:
    for channel in [*jobs.channels]:
        jobs.hang_up(channel)
    os._exit(0)


def can_fork() -> bool:
    """Tell whether no other thread could hold a lock that a fork would copy."""
    return len(list(Path("/proc/self/task").iterdir())) == 1


def _load(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):  # the job meets the same error, and reports it in its log
            import_module(name)
    sys.stdout.flush()
    gc.freeze()  # or a job's collector would touch, and so copy, every page of the libraries


def work(arguments: list[str], variables: dict[str, str], afresh: bool, **_: object) -> None:
    """Do what `python -m evenface.workflow.steps` does with these arguments and variables."""
    os.environ.update(variables)
    if afresh:  # a library has started a thread, whose locks a fork may have copied while held
        os.execv(
            sys.executable, [sys.executable, "-P", "-m", "evenface.workflow.steps", *arguments]
        )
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
