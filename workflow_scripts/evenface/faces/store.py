"""A cache of results for each photo, kept between runs and keyed by the photo's content.

A store is not a declared output of any rule, so Snakemake never deletes it and a failed job loses
little. Removing it costs only time.
"""

import hashlib
import json
import logging
import shutil
import uuid
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from time import monotonic

import numpy as np
import pandas as pd

from evenface.util.files import replacing

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
CHUNK_ROWS, CHUNK_SECONDS = 512, 15
"""A chunk is written after this many rows or seconds, and that is all that a kill loses."""

Rows = Mapping[str, np.ndarray]


def face_keys(faces: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Return a key for each face, from its photo's content and these columns of its place.

    Release 0.1.0 read a photo with `rescaled_bits` as nearly black, so such a photo has a new key.
    """
    places = np.nan_to_num(faces[list(columns)].to_numpy(float))
    depths = list(faces.get("rescaled_bits", [0] * len(faces)))
    return [
        hashlib.sha256(f"{digest}{bits or ''}".encode() + place.tobytes()).hexdigest()
        for digest, bits, place in zip(faces["sha256"].tolist(), depths, places, strict=True)
    ]


def joined(parts: Sequence[Rows]) -> Rows:
    """Return the rows of all the parts, in order."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Store:
    """A folder of rows of named arrays, in chunks that are each written atomically.

    `recipe` holds all that the rows depend on besides their keys, such as a model's weights.
    Opening a store deletes the rows of any other recipe, so that nothing about a removed photo
    lingers. The exception is the `earlier` recipes, which gave the same rows: those are reused,
    once `vet` has deleted any that would now differ.
    """

    def __init__(
        self,
        folder: Path,
        recipe: object,
        earlier: Iterable[object] = (),
        vet: Callable[["Store"], None] | None = None,
    ) -> None:
        current = folder / folder_name(recipe)
        for other in (folder / folder_name(known) for known in earlier):
            if other.is_dir() and not current.exists():
                self.folder = other
                if vet:
                    vet(self)
                other.rename(current)
        self.folder = current
        self.folder.mkdir(parents=True, exist_ok=True)
        for other in folder.glob(f"v*-{'[0-9a-f]' * 16}"):
            if other != self.folder:
                log.warning("Deleting %s, which is of other weights or settings.", other)
                shutil.rmtree(other)
        for leftover in self.folder.glob(".*.partial"):
            leftover.unlink()

    def keep_only(self, wanted: Collection[str]) -> set[str]:
        """Delete every row whose key is not wanted, and return the keys that remain."""
        held: set[str] = set()
        for file in self._files():
            try:
                keys = _keys(file)
            except (zipfile.BadZipFile, EOFError, ValueError):  # as a power cut can leave it
                log.warning("%s is damaged, so its rows are computed again.", file)
                file.unlink()
                continue
            keep = np.array([key in wanted and key not in held for key in keys])
            if keep.any() and not keep.all():
                self._write({name: rows[keep] for name, rows in _read(file).items()})
            if not keep.all():
                file.unlink()
            held.update(compress(keys, keep.tolist()))
        return held

    def add(self, batches: Iterable[tuple[Sequence[str], Rows]]) -> None:
        """Store batches of keys and rows as they come, and those at hand if the rest fail."""
        waiting: list[Rows] = []
        due = monotonic() + CHUNK_SECONDS
        try:
            for keys, rows in batches:
                waiting.append({"key": np.array(keys, "S"), **rows})
                if sum(len(part["key"]) for part in waiting) >= CHUNK_ROWS or monotonic() > due:
                    self._flush(waiting)
                    due = monotonic() + CHUNK_SECONDS
        finally:
            self._flush(waiting)

    def chunks(self) -> Iterator[tuple[list[str], Rows]]:
        """Yield the keys and rows of one chunk at a time."""
        for file in self._files():
            rows = _read(file)
            yield _as_text(rows.pop("key")), rows

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("*.npz"))

    def _flush(self, waiting: list[Rows]) -> None:
        parts = waiting.copy()
        waiting.clear()
        if parts:
            self._write(joined(parts))

    def _write(self, rows: Rows) -> None:
        with replacing(self.folder / f"{uuid.uuid4().hex}.npz") as path, path.open("wb") as file:
            np.savez(file, allow_pickle=False, **rows)


def folder_name(recipe: object) -> str:
    """Return the name of the folder that holds a recipe's rows."""
    text = json.dumps([FORMAT_VERSION, recipe], sort_keys=True)
    return f"v{FORMAT_VERSION}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _keys(file: Path) -> list[str]:
    """Return a chunk's keys. Its other arrays are only checked, which is quicker than reading."""
    with file.open("rb") as content, np.load(content) as chunk:
        if chunk.zip.testzip():
            raise zipfile.BadZipFile(file)
        return _as_text(chunk["key"])


def _as_text(keys: np.ndarray) -> list[str]:
    return list(map(bytes.decode, keys.tolist()))


def _read(file: Path) -> dict[str, np.ndarray]:
    with file.open("rb") as content, np.load(content) as chunk:
        return dict(chunk)
