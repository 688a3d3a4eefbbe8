"""The table of landmarks for a list of photos, detecting only those not seen before."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from evenface.faces.columns import BOX, CORRECTIONS, LANDMARKS
from evenface.faces.compute import in_batches
from evenface.faces.decode import UnreadableError, read_photo
from evenface.faces.detect import BATCH, Face, Finder, Opener
from evenface.faces.orientation import log_odds, uprightness
from evenface.faces.records import EARLIER_FACE_RULE, FACE_RULES
from evenface.faces.store import Rows, Store, joined
from evenface.util.files import replacing, sha256

log = logging.getLogger(__name__)
MIN_BATCHES = 128
"""Few photos go in small batches, which keep every thread busy to the end."""

HELD_PIXELS = 2**23
"""A thread decodes no further photo while it holds this many pixels."""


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
    photos: pd.DataFrame,
    store: Store,
    load_finder: Callable[[], Finder],
    threads: int,
    on_face: Callable[[str, Image.Image, Face], None] | None = None,
    rule: str = "auto",
) -> pd.DataFrame:
    """Return a row for every photo, given its `path`, `file`, `stamp` and `sha256`.

    `on_face` gets each newly found face with its photo's digest and pixels, in the finder's thread.
    `rule` is the finder's `face`. A photo is looked at again if its row holds only for others.
    """
    files = dict(_tuples(photos, "sha256", "file"))
    files.pop("", None)
    held = store.keep_only(files)
    if outdated := _of_other_rules(store, rule):
        held = store.keep_only(held - outdated)
    new = [digest for digest in files if digest not in held]
    log.info("Looking for faces in %d photos; %d are known from earlier runs.", len(new), len(held))
    if new:
        find = load_finder()

        def work(digests: Sequence[str]) -> Rows:
            faces = []
            for part in _decoded_once({digest: files[digest] for digest in digests}):
                for digest, face in zip(part, find(list(part.values())), strict=True):
                    faces.append(face)
                    if on_face and face.status == "ok":
                        on_face(digest, part[digest](), face)
            return _rows(faces)

        size = min(math.ceil(len(new) / MIN_BATCHES), BATCH)
        store.add(in_batches(work, new, size, threads, "Detecting"))
    unopened = ([""], _rows([Face("unreadable", "the file cannot be opened")]))
    keys, chunks = zip(unopened, *store.chunks(), strict=True)
    by_digest = pd.DataFrame(
        joined([*map(_upgraded, chunks)]),
        columns=list(chunks[0]),
        index=list(chain.from_iterable(keys)),
    )
    table = photos.join(by_digest, on="sha256")
    table.loc[table["stamp"] == "", ["status", "detail"]] = ["missing", "there is no such file"]
    return table.drop(columns=["stamp", "rules"])


def _upgraded(rows: Rows) -> Rows:
    """Give a chunk of an earlier version the columns that it lacks.

    What was kept of version 1 needed no corrections. Up to version 2 the central face was taken,
    which is every rule's choice where there was no other.
    """
    corrections = dict.fromkeys(CORRECTIONS, np.zeros(len(rows["status"]), int))
    rules = np.where(rows["faces_seen"] > 1, EARLIER_FACE_RULE, " ".join(FACE_RULES))
    return {**corrections, "rules": rules, **rows}


def _of_other_rules(store: Store, rule: str) -> set[str]:
    """Return the digests of the stored photos in which `rule` may take another face."""
    return {
        digest
        for digests, rows in store.chunks()
        for digest, rules in zip(digests, _upgraded(rows)["rules"].tolist(), strict=True)
        if rule not in rules.split()
    }


def vet_released(photos: pd.DataFrame, sure: float, threads: int, store: Store) -> None:
    """Delete the rows of release 0.1.0 that may be wrong, so that those photos are looked at again.

    It tried no turns, read fewer formats, and took every 16-bit photo to use all of its bits.
    """
    files, upright = dict(_tuples(photos, "sha256", "file")), []
    store.keep_only(files)
    for digests, rows in store.chunks():
        points = np.column_stack([rows[name] for name in [*LANDMARKS, *BOX]]).reshape(-1, 7, 2)
        for digest, status, face_points, confidence in zip(
            digests, rows["status"], points, rows["confidence"], strict=True
        ):
            # A ready crop has NaN here, and passes.
            if status == "ok" and not uprightness(
                face_points[:5], face_points[5:], confidence
            ) < log_odds(sure):
                upright.append(digest)

    def read_as_before(digest: str) -> bool:
        with Path(files[digest]).open("rb") as file:
            is_jpeg = file.read(2) == b"\xff\xd8"
        return is_jpeg or not read_photo(files[digest], digest).info["rescaled_bits"]

    batches = in_batches(
        lambda batch: list(filter(read_as_before, batch)), upright, BATCH, threads, "Checking"
    )
    store.keep_only({digest for _, kept in batches for digest in kept})


def _decoded_once(files: Mapping[str, str]) -> Iterator[dict[str, Opener]]:
    """Yield openers that keep their photos, by digest, as many at a time as `HELD_PIXELS` allows.

    The photos of a part are let go when the next is asked for.
    """
    part: dict[str, Opener] = {}
    pixels = 0
    for digest, file in files.items():
        part[digest] = cache(partial(read_photo, file, digest))
        with suppress(UnreadableError):  # the finder meets it again, and records it
            pixels += math.prod(part[digest]().size)
        if pixels >= HELD_PIXELS:
            yield part
            part.clear()
            pixels = 0
    if part:
        yield part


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
        **{name: np.array([getattr(face, name) for face in faces]) for name in CORRECTIONS},
        "rules": np.array([" ".join(face.rules) for face in faces]),
    }
