"""Answer calls of a user's function: `python worker.py embed|compare FILE_OR_MODULE NAME`.

It runs in the user's Python, from 3.7 on, and so imports the standard library alone. A request is a
line of JSON with the paths. A reply is `MARK` and a line of JSON, with one of these keys:

    answer   a score, a vector or null; also null once the function has been imported
    raised   the call failed, and another try may succeed
    unfit    no other try would help

A print, an exception's text or a stray return value may hold a credential, so none is passed on.
"""

from __future__ import annotations

import importlib.util
import json
import math
import os
import select
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

EMBED, COMPARE = "embed", "compare"
MARK = b"evenface-reply:"
LARGEST_VALUE = 1e18
"""Of a vector, whose squared length must fit float32."""


class UnfitError(Exception):
    """The function has returned something that is no answer. The text describes it."""


def reply_to(kind: str, function: Callable[..., Any], paths: Sequence[str]) -> dict[str, Any]:
    """Call the function once."""
    try:
        answer = function(*paths)
        if answer is None:
            return {"answer": None}
        return {"answer": _vector(answer) if kind == EMBED else _score(answer)}
    except UnfitError as error:
        return {"unfit": f"returned {error}"}
    except (Exception, SystemExit) as error:
        return {"raised": f"raised {_described(error)}"}


def _unwrapped(answer: Any) -> Any:
    """Return an array's or a tensor's values, without any outer axes of length 1."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, (list, tuple)) and len(answer) == 1:
        return _unwrapped(answer[0])
    return answer


def _score(answer: Any) -> float:
    value = _unwrapped(answer)
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise UnfitError(f"a {type(value).__name__} where a number belongs")
    if not math.isfinite(value):
        raise UnfitError("NaN" if math.isnan(value) else "infinity")
    return float(value)


def _vector(answer: Any) -> list[float]:
    values = _unwrapped(answer)
    is_sequence = isinstance(values, Iterable) or hasattr(values, "__getitem__")
    if not is_sequence or isinstance(values, (str, bytes, bytearray, Mapping)):
        raise UnfitError(f"a {type(values).__name__} where a vector belongs")
    vector = [_score(value) for value in values]
    if not any(vector):
        raise UnfitError("a vector of zeros" if vector else "an empty vector")
    if not 1 / LARGEST_VALUE < max(map(abs, vector)) < LARGEST_VALUE:
        raise UnfitError("a vector whose values are too large or too small for float32")
    return vector


def _described(error: BaseException) -> str:
    """Return an exception's class, its HTTP status if it has one, and where the function was."""
    text = type(error).__name__
    if isinstance(error, ModuleNotFoundError) and error.name:
        text += f" for '{error.name}'"
    for holder in error, getattr(error, "response", None):
        for name in "status_code", "status":
            status = getattr(holder, name, None)
            if isinstance(status, int) and 100 <= status < 600 and "HTTP status" not in text:
                text += f" with the HTTP status {status:d}"
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename != __file__ and "importlib" not in frame.filename:
            return f"{text} at line {frame.lineno} of {Path(frame.filename).name}"
    return text


def _import(source: str) -> Any:
    """Import a module by its name, or a file so that it can import its neighbours."""
    is_file = source.endswith(".py")
    file = Path(source).absolute()
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).resolve().parent]
    sys.path.insert(0, str(file.parent if is_file else Path.cwd()))
    if not is_file:
        return importlib.import_module(source)
    spec: Any = importlib.util.spec_from_file_location(file.stem, file)
    module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _end_with_the_run(requests: int, replies: int) -> None:
    """Fork a process that kills this one and its children once the requests' writer is gone.

    A thread would not do, since a library that hangs may hold the interpreter's lock.
    """
    if os.fork() == 0:
        os.close(replies)
        hang_up = select.poll()
        hang_up.register(requests, select.POLLHUP)
        hang_up.poll()
        os.killpg(0, signal.SIGKILL)


def main(kind: str, source: str, name: str) -> None:
    """Reply to each request, until an empty line comes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1, 2:
        os.dup2(nowhere, stream)
    _end_with_the_run(requests.fileno(), replies.fileno())

    def send(reply: dict[str, Any]) -> None:
        replies.write(MARK + json.dumps(reply).encode() + b"\n")
        replies.flush()

    sys.argv[:] = [source]
    try:
        module = _import(source)
    except (Exception, SystemExit) as error:
        lasting = isinstance(error, (ImportError, SyntaxError, NameError, KeyError))
        send({"unfit" if lasting else "raised": f"raised {_described(error)} as it was imported"})
        return
    function: Any = None
    with suppress(AttributeError):
        function = reduce(getattr, name.split("."), module)
    if not callable(function):
        send({"unfit": f"is not there: its module has no function '{name}'"})
        return
    send({"answer": None})
    for line in requests:
        if not line.strip():
            return
        send(reply_to(kind, function, json.loads(line)))


if __name__ == "__main__":
    main(*sys.argv[1:])
