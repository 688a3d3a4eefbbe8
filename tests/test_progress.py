"""The line that a waiting user sees."""

import io
import sys
import threading
import time

import pytest

from evenface.util import progress as module
from evenface.util.progress import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


class OutStream(io.StringIO):
    """What a notebook's kernel calls its own."""


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(module, "INTERVAL", 0.001)
    monkeypatch.setattr(module, "DELAY", 0.001)
    monkeypatch.setitem(sys.modules, "ipykernel", None)


def wait_for(text):
    deadline = time.monotonic() + 20
    while text not in sys.stderr.getvalue().rpartition("\r")[2]:
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("stream", [Terminal, OutStream])
def test_it_follows_the_innermost_block_and_is_cleared_before_an_error(stream, monkeypatch):
    def fail():
        with progress("Measuring"):
            with progress("Reading {a} 100%.csv"):
                wait_for("Reading {a} 100%.csv")
            wait_for("Measuring")
            raise KeyError

    monkeypatch.setattr(sys, "stderr", stream())
    threads = set(threading.enumerate())
    with pytest.raises(KeyError):
        fail()
    assert sys.stderr.getvalue().endswith(" \r")
    assert "\n" not in sys.stderr.getvalue()
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize(("stream", "delay"), [(io.StringIO, 0.001), (Terminal, 600)])
def test_a_file_and_a_short_wait_get_nothing(stream, delay, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(module, "DELAY", delay)
    with progress("Measuring"):
        time.sleep(0.05)
    assert sys.stderr.getvalue() == ""
