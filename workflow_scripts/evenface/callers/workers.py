"""What makes one call at a time: a process of the user's Python, or a thread of this one."""

import json
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from evenface.callers import worker
from evenface.callers.environment import user_python, user_variables
from evenface.callers.settings import CalledModel

Reply = dict[str, Any]
"""As `worker` describes it."""

TIMEOUTS_TO_START = 10
"""Importing the function, which may load a network, may take as long as so many calls."""
SECONDS_TO_END = 5


class ProcessWorker:
    """Runs `worker.py`, which is started for the first call, and again after a crash or a hang."""

    def __init__(self, model: CalledModel) -> None:
        self._model = model
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, paths: Sequence[str]) -> Reply:
        """Return the function's reply."""
        if self._process is None:
            model = self._model
            self._process = subprocess.Popen(
                [user_python(model.python), worker.__file__, model.kind, *model.place],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=user_variables(),
                start_new_session=True,  # so that its children can be ended with it
            )
            reply = self._reply(TIMEOUTS_TO_START * model.timeout, " as it was imported")
            if "answer" not in reply:
                self.close()
                return reply
        self._send(json.dumps(paths))
        return self._reply(self._model.timeout)

    def close(self) -> None:
        """Let the process end in good order, and kill whatever is left of it."""
        if self._process:
            self._send("")
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(SECONDS_TO_END)
            self._kill()

    def _send(self, line: str) -> None:
        assert self._process is not None
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # `_reply` then finds that it has ended
            self._process.stdin.write(f"{line}\n".encode())

    def _reply(self, seconds: float, when: str = "") -> Reply:
        """Wait for a reply. What a wrapper script or a start-up file prints comes before it."""
        assert self._process is not None
        assert self._process.stdout is not None
        replies, received, deadline = self._process.stdout, b"", time.monotonic() + seconds
        while not (line := received.partition(worker.MARK)[2]).endswith(b"\n"):
            if not select.select([replies], [], [], max(deadline - time.monotonic(), 0))[0]:
                self._kill()
                return {"raised": f"gave no answer within {seconds:g} s{when} (see `timeout`)"}
            if not (more := replies.read(1 << 16)):
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(SECONDS_TO_END)
                status = self._kill()
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                return {"raised": f"crashed{when} ({cause})"}
            received += more
        return dict(json.loads(line))

    def _kill(self) -> int:
        assert self._process is not None
        with self._process as process, suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        self._process = None
        return process.returncode


class ThreadWorker:
    """Calls a function of this process. A thread cannot be ended, so one that hangs is left."""

    def __init__(self, model: CalledModel, function: Callable[..., Any]) -> None:
        self._model, self._function = model, function
        self._queues: tuple[SimpleQueue[Sequence[str] | None], SimpleQueue[Reply]] | None = None

    def call(self, paths: Sequence[str]) -> Reply:
        """Return the function's reply."""
        if self._queues is None:
            self._queues = SimpleQueue(), SimpleQueue()
            threading.Thread(target=self._serve, args=self._queues, daemon=True).start()
        requests, replies = self._queues
        requests.put(paths)
        try:
            return replies.get(timeout=self._model.timeout)
        except Empty:
            self.close()
            return {"raised": f"gave no answer within {self._model.timeout:g} s (see `timeout`)"}

    def close(self) -> None:
        """Let the thread end."""
        if self._queues:
            self._queues[0].put(None)
        self._queues = None

    def _serve(
        self, requests: SimpleQueue[Sequence[str] | None], replies: SimpleQueue[Reply]
    ) -> None:
        while paths := requests.get():
            replies.put(worker.reply_to(self._model.kind, self._function, paths))
