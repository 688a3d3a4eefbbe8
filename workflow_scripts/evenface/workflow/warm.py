"""The run's side of `fork_server.py`, by which local jobs share one start of Python."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from evenface.commands.workflow_files import WORKFLOW

THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "GOTO_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"),
)
"""The variables that Snakemake sets to a job's threads, as it sets `TEMPORARY` to its `tmpdir`."""
TEMPORARY = ("TMPDIR", "TMP", "TEMPDIR", "TEMP")
ONE_THREAD = dict.fromkeys(THREAD_LIMITS, "1") | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}
"""With these, no library starts a thread when it is imported."""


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

    Args:
        activated: puts the activation of a conda environment in front of a shell command.
        ahead: modules to import while no job is waiting.
    """

    def __init__(self, activated: Callable[[str], str] = str, ahead: Iterable[str] = ()) -> None:
        words = ["python", "-P", "-m", "evenface.workflow.fork_server", *dict.fromkeys(ahead)]
        # Not the package's own parent: once installed, that would hide the environment's libraries.
        source = shlex.quote(str(WORKFLOW / "workflow_scripts"))
        self._command = activated(f"PYTHONPATH={source} exec {shlex.join(words)}")
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._inherited = dict(os.environ)
        self._control, theirs = socket.socketpair()
        with theirs:
            # With a socket for its input, bash may read ~/.bashrc, which can change the PATH.
            words = ["bash", "--norc", "-c", self._command]
            self.process = subprocess.Popen(
                words, stdin=theirs.fileno(), env={**self._inherited, **ONE_THREAD}
            )

    def close(self) -> None:
        """End the server, once its jobs have ended."""
        self._control.close()
        self.process.wait()

    def run(
        self,
        arguments: Sequence[str],
        log: Path,
        modules: Sequence[str] = (),
        variables: Mapping[str, str] = {},
        watched: Callable[[int], AbstractContextManager] = nullcontext,
    ) -> Ending:
        """Run `python -m evenface.steps`, and copy what it prints to its log and to the terminal.

        `watched` is given the job's process id, and its context lasts as long as the job.
        """
        channel, theirs = socket.socketpair()
        reading, writing = os.pipe()
        with channel, channel.makefile() as answers, os.fdopen(reading, "rb", 0) as printed:
            with theirs, os.fdopen(writing, "wb"), self._lock:
                if self.process.poll() is not None:
                    self._control.close()
                    self._start()
                with suppress(ConnectionError):
                    socket.send_fds(self._control, [b"."], [theirs.fileno(), writing])
            changed = dict(os.environ.items() - self._inherited.items()) | dict(variables)
            request = {"arguments": arguments, "modules": modules, "variables": changed}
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
                    with watched(int(job)):
                        while text := printed.read(1 << 16):
                            show(text)
                        ending = answers.readline()
                if not ending:
                    show(b"evenface: the process that starts the jobs was stopped.\n")
                    return Ending(1)
                ended = Ending(*json.loads(ending))
                if ended.status < 0:
                    cause = signal.strsignal(-ended.status)
                    show(f"evenface: a signal ended the step {arguments[1]}: {cause}\n".encode())
                return ended
