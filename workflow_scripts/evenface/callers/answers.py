"""The answers that have been paid for, by the system's version and the photos' content.

Each version has a journal: a line for each answer, with the photos' digests, a tab and the answer.
A line is written as its answer arrives, so a kill loses none. `faces.store` writes whole chunks,
which suits rows that cost only time. This module needs no pandas, so a dry run can read it too.
"""

import base64
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from evenface.callers.settings import CalledModel
from evenface.callers.worker import EMBED
from evenface.errors import InputError
from evenface.util.files import remove_partial, replacing, sha256, stamp, write_if_changed

FOLDER = "answers"
"""Within a model's `store`."""
FORMAT_VERSION = 1
DIGESTS = "digests.json"
COMPLETE = "complete.txt"
"""Says which calls were last found to be all answered, so that a forecast need not look again."""
LINE = re.compile(rb"([0-9a-f]{64}(?: [0-9a-f]{64})?)\t([-+/=.\w]*)\n")
"""A line that a kill or a power cut has damaged does not match, and its call is made again."""


class PhotoFile(NamedTuple):
    """What the function is given for a photo, and the SHA-256 of its content at that `stamp`."""

    file: str
    stamp: str
    digest: str

    @classmethod
    def by_name(cls, name: str) -> "PhotoFile":
        """Return a photo whose content is not known, so that its name stands in for that."""
        return cls(name, "", hashlib.sha256(os.fsencode(name)).hexdigest())


def key_of(photos: Iterable[PhotoFile]) -> str:
    """Return the key of a call. A matcher may be asymmetric, so the photos' order counts."""
    return " ".join(photo.digest for photo in photos)


def photo_files(files: Sequence[str], folder: Path | None) -> list[PhotoFile]:
    """Read the digests of these files, but for the unchanged ones that a store knows."""
    known = _known_digests(folder)

    def read(file: str) -> PhotoFile:
        if not (now := stamp(file)):
            return PhotoFile.by_name(file)
        return PhotoFile(file, now, known.get(f"{now} {file}") or sha256(Path(file)))

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(read, files))


def _known_digests(folder: Path | None) -> dict[str, str]:
    """Return the digests that a store has noted, by each file's stamp and name."""
    memory = folder / DIGESTS if folder else None
    return json.loads(memory.read_bytes()) if memory and memory.is_file() else {}


def keep_only(photos: Collection[PhotoFile], folder: Path) -> None:
    """Delete every answer that involves any other photo, under every version."""
    remove_partial(folder)
    digests = {photo.digest.encode() for photo in photos}

    def stays(line: bytes) -> bool:
        match = LINE.fullmatch(line)
        return match is not None and digests.issuperset(match[1].split())

    for journal in folder.glob("*.tsv"):
        with journal.open("rb") as lines:
            if all(map(stays, lines)):
                continue
            lines.seek(0)
            with replacing(journal) as scratch, scratch.open("wb") as kept:
                kept.writelines(line for line in lines if stays(line))
    by_stamp = {f"{photo.stamp} {photo.file}": photo.digest for photo in photos}
    write_if_changed(folder / DIGESTS, json.dumps(by_stamp, sort_keys=True))


class Answers:
    """One version's answers by their keys: scores or vectors, and None for a refusal.

    Without a `folder`, they are held in memory alone.

    Attributes:
        length: that of the vectors, or 0 before the first.
    """

    def __init__(self, model: CalledModel, folder: Path | None) -> None:
        self.folder, self.length, self._vectors = folder, 0, model.kind == EMBED
        self._answers: dict[str, Any] = {}
        self._open_journal: BinaryIO | None = None
        self._journal = journal_of(model, folder) if folder else None
        for key, text in _entries(self._journal):
            self._remember(key, self._decoded(text))

    def __contains__(self, key: str) -> bool:
        return key in self._answers

    def __getitem__(self, key: str) -> Any:
        return self._answers[key]

    def __setitem__(self, key: str, answer: float | list[float] | None) -> None:
        if answer is None:
            text = ""
        elif self._vectors:
            text = base64.b64encode(np.array(answer, "<f4").tobytes()).decode()
        else:
            text = repr(answer)
        if self._open_journal:
            self._open_journal.write(f"{key}\t{text}\n".encode())
            self._open_journal.flush()
        self._remember(key, self._decoded(text.encode()))

    @contextmanager
    def adding(self) -> Iterator[None]:
        """Write the answers that are set within the block. `keep_only` must have cleared up."""
        if self._journal is None:
            yield
            return
        with self._journal.open("ab") as self._open_journal:
            try:
                yield
            finally:
                os.fsync(self._open_journal.fileno())

    def note_complete(self, keys: Iterable[str]) -> None:
        """Note that each of these keys has its answer."""
        if self._journal:
            write_if_changed(self._journal.with_name(COMPLETE), _state(self._journal, keys))

    def _decoded(self, text: bytes) -> Any:
        if not text:
            return None
        return np.frombuffer(base64.b64decode(text), "<f4") if self._vectors else float(text)

    def _remember(self, key: str, answer: Any) -> None:
        self._answers[key] = answer
        if self._vectors and answer is not None:
            self.length = len(answer)


def journal_of(model: CalledModel, folder: Path) -> Path:
    """Return the file of a model's answers."""
    version = hashlib.sha256(model.version.encode()).hexdigest()[:16]
    return folder / f"v{FORMAT_VERSION}-{model.kind}-{version}.tsv"


def unanswered(journal: Path, keys: set[str]) -> int:
    """Count the keys without an answer. The journal is read only if it or they have changed."""
    note = journal.with_name(COMPLETE)
    if note.is_file() and note.read_bytes() == _state(journal, keys):
        return 0
    return len(keys.difference(key for key, _ in _entries(journal)))


def _state(journal: Path, keys: Iterable[str]) -> bytes:
    digest = hashlib.sha256(f"{journal.name} {stamp(journal)}".encode())
    for key in sorted({*keys}):
        digest.update(key.encode())
    return digest.hexdigest().encode()


def _entries(journal: Path | None) -> Iterator[tuple[str, bytes]]:
    if journal and journal.is_file():
        with journal.open("rb") as lines:
            for match in filter(None, map(LINE.fullmatch, lines)):
                yield match[1].decode(), match[2]


def opened(
    model: CalledModel, files: Sequence[str], folder: Path | None, keeps_unlisted: bool = False
) -> tuple[list[PhotoFile], Answers]:
    """Return a data set's photos, and the model's answers once those of other photos are gone."""
    photos = photo_files(files, folder)
    if folder:
        for photo in photos:
            if not photo.stamp:  # its disk may be unplugged, which must not cost its answers
                raise InputError(f"{photo.file} does not exist, and answers are stored by content.")
        known = {key.partition(" ")[2] for key in _known_digests(folder) if keeps_unlisted}
        unlisted = photo_files([*filter(stamp, known.difference(files))], folder)
        keep_only(photos + unlisted, folder)
    return photos, Answers(model, folder)
