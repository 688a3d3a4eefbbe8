"""Writing files so that a half-written one is never taken for a result."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = re.compile(r"\..+\.[0-9a-f]{32}\.partial")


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
def _scratch(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except Exception as error:
        # Each library words a full disk in its own way, and some do not name the cause at all.
        said = f"{error} {_trial_write(path.parent)}"
        for code in errno.ENOSPC, errno.EDQUOT:
            if (cause := os.strerror(code)) in said:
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
