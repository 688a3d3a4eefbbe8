"""Work that goes on in copies of this process, while the original carries on."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_current: ContextVar["_Copies | None"] = ContextVar("copies", default=None)


def can_fork() -> bool:
    """Tell whether this is Linux, and no other thread could hold a lock that a fork would copy."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1


class _Copies:
    def __init__(self, most: int) -> None:
        self.most = most
        self.running: dict[int, Callable[[], None]] = {}

    def start(self, work: Callable[[], None]) -> None:
        while len(self.running) >= self.most:
            self.finish_one()
        if process := os.fork():
            self.running[process] = work
            return
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)

    def finish_one(self) -> None:
        process, status = os.wait()
        if (work := self.running.pop(process, None)) and status:
            work()  # raises here the error that the copy met


@contextmanager
def on_cores(cores: int) -> Iterator[None]:
    """Within the block, let `aside` use this many processes. All have ended when the block has."""
    copies = _Copies(cores)
    token = _current.set(copies if cores > 1 else None)
    try:
        yield
        while copies.running:
            copies.finish_one()
    finally:
        _current.reset(token)
        for process in copies.running:
            os.waitpid(process, 0)


def aside(work: Callable[[], None]) -> None:
    """Do work whose only effect is to write files: in a copy of this process, or else now."""
    if (copies := _current.get()) and can_fork():
        copies.start(work)
    else:
        work()
