"""A figure's PNG and PDF. Writing them takes three times as long as building the figure.

A fork writes them while the next figure is built. A pool would have to pickle the figure, after
which matplotlib's transforms can miss a change of resolution, and labels land in the wrong place.
"""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.process import BaseProcess
from pathlib import Path

from fontTools.subset import Options
from matplotlib.figure import Figure

DPI = 160
LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
_forks: ContextVar[tuple[int, list[BaseProcess]]] = ContextVar("forks")
"""The most that may be at work, and all that have been started."""


def write(figure: Figure, folder: Path, name: str) -> None:
    """Write both files: at once or, inside `written_by`, by the end of that block."""
    most, started = _forks.get((0, []))
    if sum(fork.is_alive() for fork in started) >= most:
        _write(figure, folder, name)
        return
    fork = multiprocessing.get_context("fork").Process(
        target=_write_in_fork, name=name, args=(figure, folder, name)
    )
    fork.start()
    started.append(fork)


@contextmanager
def written_by(processes: int) -> Iterator[None]:
    """Let so many forks at a time write the block's figures. macOS does not survive a fork."""
    started: list[BaseProcess] = []
    token = _forks.set((processes if processes > 1 and sys.platform == "linux" else 0, started))
    try:
        yield
    finally:
        _forks.reset(token)
        for fork in started:
            fork.join()
    if failed := [f"{fork.name} (status {fork.exitcode})" for fork in started if fork.exitcode]:
        raise RuntimeError(f"These figures could not be written: {', '.join(failed)}.")


def _write_in_fork(figure: Figure, folder: Path, name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()  # or it would touch, and so copy, the parent's pages
    _write(figure, folder, name)


def _write(figure: Figure, folder: Path, name: str) -> None:
    figure.set_dpi(DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)  # with any engine, even "none", each file is drawn twice
    figure.savefig(folder / f"{name}.png", dpi=DPI, pil_kwargs={"compress_level": 3})
    with _without_layout_tables():
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})


@contextmanager
def _without_layout_tables() -> Iterator[None]:
    """Leave a font's rules for placing glyphs out of a PDF, in which they are placed already.

    Cutting them down takes a third of the file's time. A later fontTools may embed them again.
    """
    dropped = getattr(Options, "_drop_tables_default", [])
    usual = len(dropped)
    dropped += LAYOUT_TABLES
    try:
        yield
    finally:
        del dropped[usual:]
