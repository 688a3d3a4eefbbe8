"""The SHA-256 of files and folders. A file is read only if it was touched since the last time."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evenface.util.files import WRITTEN, sha256, stamp, write_if_changed, written_in

FILE = Path("work", "checksums.json")
COARSEST_CLOCK = 2
"""Seconds. A file that is younger could change again without getting a new time stamp."""

_known: dict[str, list[str]] = {}
"""The stamp and the checksum of each real path."""


def checksum(path: str | Path) -> str:
    """Return it, or an empty text if nothing is there."""
    real = Path(os.path.realpath(path))
    folder = real.is_dir()
    if not (folder or real.is_file()):
        return ""
    files = sorted(filter(Path.is_file, _content(real))) if folder else [real]
    stamps = checksum_of([(str(file), stamp(file)) for file in files])
    if (known := _known.get(str(real))) and known[0] == stamps:
        return known[1]
    settled = all(file.stat().st_ctime < time.time() - COARSEST_CLOCK for file in files)
    each = {str(file.relative_to(real)): sha256(file) for file in files}
    found = checksum_of(each) if folder else each["."]
    if settled:
        _known[str(real)] = [stamps, found]
    return found


def _content(folder: Path) -> Iterable[Path]:
    """Hidden files do not count, nor those that a user has put beside the exhibits."""
    if (folder / WRITTEN).exists():
        return (folder / name for name in written_in(folder))
    return folder.rglob("[!.]*")


def checksum_of(content: object) -> str:
    """Return the checksum of bytes, or of plain values."""
    data = content if isinstance(content, bytes) else ascii(content).encode()
    return hashlib.sha256(data).hexdigest()


def load(results: Path) -> None:
    """Take up the checksums that the last run knew."""
    _known.update(recall(results / FILE))


def save(results: Path) -> None:
    """Keep those of the files that still exist for the next run."""
    kept = {path: known for path, known in _known.items() if stamp(path)}
    write_if_changed(results / FILE, json.dumps(kept))


def recall(file: Path) -> dict[str, Any]:
    """Return what an earlier run noted in a JSON file. A lost or damaged one says nothing."""
    with suppress(OSError, ValueError):
        return dict(json.loads(file.read_bytes()))
    return {}
