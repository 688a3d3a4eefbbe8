"""Importing the class that `file.py:Class` or `package.module:Class` names."""

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from evenface.errors import InputError, suggest
from evenface.util.files import sha256, user_path

_JOB_LIBRARIES = ("betacal", "h5py", "matplotlib", "pandas", "safetensors", "scipy", "sklearn")
"""Libraries that every job has, and that Snakemake's own environment may lack."""
_FROM_MISSING_INPUTS = AssertionError, AttributeError, KeyError, TypeError, ValueError


def import_class(place: str, folder: str = ".") -> Any:
    """Run the user's module, and return the class. A module is also looked for in `folder`."""
    where, _, name = (part.strip() for part in place.rpartition(":"))
    is_file = where.endswith(".py")
    if not (name.isidentifier() and (is_file or all(map(str.isidentifier, where.split("."))))):
        raise InputError(
            f"'{place}' does not name a class. Write `my_methods.py:Mine` for a file, or "
            "`package.module:Mine` for a module."
        )
    module = _run_file(user_path(where)) if is_file else _import(where, folder)
    if not isinstance(kind := getattr(module, name, None), type):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        advice = suggest(name, classes) if classes else "It has none."
        raise InputError(f"{where} has no class '{name}'. {advice}")
    return kind


def _run_file(file: Path) -> ModuleType:
    """Compile it anew: Python's cache misses an edit within a second that keeps the size."""
    if not file.is_file():
        raise InputError(f"There is no file {file}. A relative path starts at {Path.cwd()}.")
    file = file.resolve()
    _append_to_path(file.parent)
    module = ModuleType(f"custom_calibrator_{sha256(file)[:16]}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    with blaming(module.__file__):
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def _import(name: str, folder: str) -> ModuleType:
    _append_to_path(Path(folder).resolve())
    top = name.partition(".")[0]
    if top not in sys.modules and find_spec(top) is None:
        raise InputError(
            f"There is no module '{top}' here or on Python's path. If you mean a file, write its "
            "path with `.py`."
        )
    with blaming(name):
        return import_module(name)


def _append_to_path(folder: Path) -> None:
    """Let modules be found in the folder, though never in place of an installed one."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@contextmanager
def blaming(source: str, advice: str = "") -> Iterator[None]:
    """Turn an error of the user's code into a message with its line. `source` is its file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        user_frames = [frame for frame in frames if source == frame.filename] or [
            frame for frame in frames if frame.name == "<module>"
        ]
        where, reason = source, str(error)
        if isinstance(error, SyntaxError):
            where, reason = f"{error.filename}, line {error.lineno}", error.msg
        elif user_frames:
            where = f"{user_frames[-1].filename}, line {user_frames[-1].lineno}"
        if isinstance(error, ModuleNotFoundError):
            advice = (
                "Install it where the jobs run. Import torch inside `_fit`, and declare "
                "`needs_torch=True`."
            )
        elif not isinstance(error, _FROM_MISSING_INPUTS):
            advice = ""
        message = f"{where}: {type(error).__name__}: {reason.rstrip('.')}. {advice}"
        raise InputError(message.strip()) from error


def import_to_plan(place: str) -> Any:
    """Import a class to read its entry, even where a library that its jobs will have is absent."""
    absent = [
        name for name in _JOB_LIBRARIES if not sys.modules.get(name) and find_spec(name) is None
    ]
    stand_ins: list[str] = []
    try:
        while True:
            try:
                return import_class(place)
            except InputError as error:
                cause = error.__cause__
                lacking = (cause.name or "") if isinstance(cause, ModuleNotFoundError) else ""
                if (top := lacking.partition(".")[0]) not in absent or lacking in stand_ins:
                    raise
                from unittest.mock import MagicMock

                for name in {top, lacking} - {*stand_ins}:
                    sys.modules[name] = MagicMock(__path__=[], __spec__=None)
                    stand_ins.append(name)
    finally:
        for name in stand_ins:
            del sys.modules[name]


def file_of(kind: type) -> Path | None:
    """Return the file that defines a class. One from a notebook has none."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def sources(place: str, kind: type) -> tuple[Path, list[Path], list[str]]:
    """Return where a class's imports start, its own files, and the modules of evenface it uses.

    Its own files are its module and whatever that imports from the same folder or package.
    """
    where = place.rpartition(":")[0].strip()
    if where.endswith(".py"):
        first = user_path(where).resolve()
        root, package = first.parent, ""
    else:
        first = Path(getattr(sys.modules.get(where), "__file__", None) or file_of(kind) or "")
        depth = where.count(".") + (first.stem == "__init__")
        root = first.resolve().parents[depth] if first.is_file() else Path.cwd()
        package = where.partition(".")[0] if root.name.endswith("-packages") else ""
    files: set[Path] = set()
    ours: set[str] = set()
    waiting = [file.resolve() for file in (first, file_of(kind)) if file and file.is_file()]
    if not where.endswith(".py"):
        waiting += _modules(root, where.split("."))
    while waiting:
        if (file := waiting.pop()) in files:
            continue
        files.add(file)
        for start, parts in _imports(file, root):
            if parts[0] == "evenface":
                ours |= {".".join(parts), ".".join(parts[:-1])} - {""}
            elif start != root or package in ("", parts[0]):
                waiting += _modules(start, parts)
    return _shortened(root), sorted(map(_shortened, files)), sorted(ours)


def _modules(start: Path, parts: list[str]) -> list[Path]:
    """Return the files under `start` that importing a dotted name runs."""
    paths = [start.joinpath(*parts[: end + 1]) for end in range(len(parts))]
    files = (file for path in paths for file in (path / "__init__.py", Path(f"{path}.py")))
    return [*filter(Path.is_file, files)]


def _shortened(path: Path) -> Path:
    """Start it at the working directory, so that moving a project refits nothing."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _imports(file: Path, root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield the folder and the dotted name of each import, those inside functions included."""
    with blaming(str(file)):
        tree = ast.parse(file.read_bytes() if file.suffix == ".py" else "", file)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((root, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = file.parents[node.level - 1] if node.level else root
            module = node.module.split(".") if node.module else []
            yield from ((start, [*module, alias.name]) for alias in node.names)
