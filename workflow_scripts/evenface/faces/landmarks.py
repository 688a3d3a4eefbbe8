"""The table of landmarks for a list of photos, detecting only those not seen before."""

import logging
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.compute import in_batches
from evenface.faces.decode import read_photo
from evenface.faces.detect import BATCH, Face, Finder
from evenface.faces.store import Rows, Store, joined
from evenface.files import replacing, sha256

log = logging.getLogger(__name__)
MIN_BATCHES = 128
"""Few photos go in small batches, which keep every thread busy to the end."""


def add_digests(photos: pd.DataFrame, memory: Path, threads: int) -> pd.DataFrame:
    """Add each photo's SHA-256, which is empty if it cannot be read.

    `memory` keeps them by file and `stamp` (its size and times), so only changed files are read.
    """
    known: dict[tuple[str, str], str] = {}
    if memory.is_file():
        rows = _tuples(pd.read_parquet(memory), "file", "stamp", "sha256")
        known = {(file, stamp): digest for file, stamp, digest in rows if digest}

    def digest(file: str) -> str:
        try:
            return sha256(Path(file))
        except OSError:
            return ""

    keys = _tuples(photos, "file", "stamp")
    new = [key for key in keys if key[1] and key not in known]
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(new), 4096):
            part = new[start : start + 4096]
            known.update(zip(part, pool.map(digest, [file for file, _ in part]), strict=True))
    photos = photos.assign(sha256=[known.get(key, "") for key in keys])
    with replacing(memory) as scratch:
        photos[["file", "stamp", "sha256"]].to_parquet(scratch, index=False)
    return photos


def landmark_table(
    photos: pd.DataFrame, store: Store, load_finder: Callable[[], Finder], threads: int
) -> pd.DataFrame:
    """Return a row for every photo, given its `path`, `file`, `stamp` and `sha256`."""
    files = dict(_tuples(photos, "sha256", "file"))
    files.pop("", None)
    held = store.keep_only(files)
    new = [digest for digest in files if digest not in held]
    log.info("Looking for faces in %d photos; %d are known from earlier runs.", len(new), len(held))
    if new:
        find = load_finder()

        def work(digests: Sequence[str]) -> Rows:
            return _rows(find([partial(read_photo, files[digest], digest) for digest in digests]))

        size = min(math.ceil(len(new) / MIN_BATCHES), BATCH)
        store.add(in_batches(work, new, size, threads, "Detecting"))
    unopened = ([""], _rows([Face("unreadable", "the file cannot be opened")]))
    keys, chunks = zip(unopened, *store.chunks(), strict=True)
    found = pd.DataFrame(joined(chunks), index=list(chain.from_iterable(keys)))
    table = photos.join(found, on="sha256")
    table.loc[table["stamp"] == "", ["status", "detail"]] = ["missing", "there is no such file"]
    return table.drop(columns="stamp")


def _tuples(table: pd.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
    """Return the rows. Iterating over pandas' own text columns takes several times as long."""
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


def _rows(faces: Sequence[Face]) -> Rows:
    # A hundredth of a pixel is far below a detector's error, and survives a trip through CSV.
    points = np.array([[*face.landmarks.ravel(), *face.box.ravel()] for face in faces]).round(2)
    return {
        "status": np.array([face.status for face in faces]),
        **dict(zip([*LANDMARKS, *BOX], points.T, strict=True)),
        "confidence": np.array([face.confidence for face in faces]).round(4),
        "faces_seen": np.array([face.faces_seen for face in faces]),
        "detail": np.array([face.detail for face in faces]),
    }
