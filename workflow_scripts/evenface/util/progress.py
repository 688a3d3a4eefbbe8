"""A line that says what a waiting user is waiting for, and for how long so far."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DELAY = 2.0
"""A wait of fewer seconds shows nothing."""
INTERVAL = 0.25

_stages: ContextVar[list[str] | None] = ContextVar("stages", default=None)
"""What the blocks that are under way do, from the outermost on."""


def _is_watched() -> bool:
    in_notebook = "ipykernel" in sys.modules and type(sys.stderr).__name__ == "OutStream"
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """Show `doing` on a terminal or in a notebook, and clear the line at the end.

    A block within another takes over its line and its clock. One that draws a bar of its own gives
    an empty text.
    """
    if (stages := _stages.get()) is not None:
        stages.append(doing)
        try:
            yield
        finally:
            stages.pop()
    elif _is_watched():
        with _line([doing]):
            yield
    else:
        yield


@contextmanager
def _line(stages: list[str]) -> Iterator[None]:
    """A thread redraws it, since one call of a library may take most of the time."""
    from tqdm import tqdm

    class Line(tqdm):
        monitor_interval = 0  # tqdm's own thread would outlive the line

    ended = threading.Event()
    line = Line(bar_format="[{elapsed}] {desc}", leave=False, delay=DELAY, mininterval=0)

    def redraw() -> None:
        while not ended.wait(INTERVAL):
            if doing := stages[-1]:
                line.set_description_str(doing, refresh=False)
                line.update()

    thread, token = threading.Thread(target=redraw, daemon=True), _stages.set(stages)
    thread.start()
    try:
        yield
    finally:
        _stages.reset(token)
        ended.set()
        thread.join()
        line.close()
