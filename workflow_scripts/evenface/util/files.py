"""File helpers: atomic writes, checksums, and noticing that an input has changed.

A file is written under a scratch name and then renamed, so that a half-written one is never taken
for a result.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evenface.errors import InputError

PARTIAL = re.compile(r"\..+\.[0-9a-f]{32}\.partial")
WRITTEN = ".written.json"
"""In a folder that users may add files to, it lists those that evenface wrote."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and rename it into place if the block succeeds."""
    with _scratch(path) as scratch:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())  # or a node's crash could keep the name and lose the content
        scratch.replace(path)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder beside `path`, and rename it into place if the block succeeds."""
    with _scratch(path) as scratch:
        scratch.mkdir()
        yield scratch
        shutil.rmtree(path, ignore_errors=True)
        scratch.rename(path)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files replace evenface's in `folder`."""
    with _scratch(folder) as scratch:
        scratch.mkdir()
        yield scratch
        before, names = written_in(folder), sorted(file.name for file in scratch.iterdir())
        for name in names:
            if name not in before and os.path.lexists(folder / name):
                raise InputError(
                    f"This run would overwrite {folder / name}, which evenface did not write. "
                    "Move or rename it."
                )
        write_if_changed(folder / WRITTEN, json.dumps(sorted({*before, *names})))
        for name in before:
            (folder / name).unlink(missing_ok=True)
        for name in names:
            shutil.move(scratch / name, folder / name)
        write_if_changed(folder / WRITTEN, json.dumps(names))


def written_in(folder: Path) -> list[str]:
    """Return the names of the files that `filling` has put into a folder."""
    with suppress(OSError, ValueError):
        return [Path(name).name for name in json.loads((folder / WRITTEN).read_bytes())]
    return []


def remove_written(path: Path) -> None:
    """Delete a result. Of a folder, only what `filling` put there goes."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for name in *written_in(path), WRITTEN:
        (path / name).unlink(missing_ok=True)
    with suppress(OSError):
        path.rmdir()


@contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except Exception as error:
        # Each library words a full disk in its own way, and some do not name the cause at all.
        messages = f"{error} {_trial_write(path.parent)}"
        for code in errno.ENOSPC, errno.EDQUOT:
            if (cause := os.strerror(code)) in messages:
                message = f"The disk is full ({cause}). Free some space and run again. Not written"
                raise OSError(code, message, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            remove(scratch)


def _trial_write(folder: Path) -> OSError | None:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(1 << 16))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error
    return None


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partial(folder: Path) -> None:
    """Delete the scratch files and folders that killed writers left below a folder."""
    for parent, folders, files in os.walk(folder):
        for name in filter(PARTIAL.fullmatch, folders + files):
            remove(Path(parent, name))


def write_if_changed(path: Path, text: str | bytes) -> None:
    """Write `text`, leaving the file and its time stamp alone if it already holds it."""
    content = text.encode() if isinstance(text, str) else text
    if not path.is_file() or path.read_bytes() != content:
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def user_path(text: str) -> Path:
    """Return a path that a user typed. `~name` stays as it is if there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises an error then


@contextmanager
def unchanged(files: Iterable[str | Path]) -> Iterator[None]:
    """Raise `InputError` if one of these files is modified while the `with` block runs."""
    before = {file: stamp(file) for file in files}
    try:
        yield
    finally:  # an error of the block may come from reading half a file
        for file in before:
            if stamp(file) != before[file]:
                raise changed_meanwhile(file)


def changed_meanwhile(file: str | Path) -> InputError:
    """Return the error for an input that is no longer what the run began with."""
    return InputError(f"{file} changed during the run. Run again.")


def sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: str | Path) -> str:
    """Return a text that changes whenever a file does, without reading it; empty if it is absent.

    A file that is replaced with its old size and modification time still gets a new ctime.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of a million photos is slow
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
