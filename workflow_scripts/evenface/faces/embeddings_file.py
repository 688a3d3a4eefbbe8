"""`embeddings.h5`: a unit vector and its original length for each path."""

import glob
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from evenface.errors import InputError
from evenface.util.files import replacing

FORMAT_VERSION = 1
WITH_PRECISION = 2
"""That of a file of bfloat16 vectors, whose record's `precision` version 1 would overlook."""
BLOCK = 8192


@dataclass(frozen=True)
class Embeddings:
    """The content of an embeddings file. `model` is the record of the model that made it."""

    paths: list[str]
    vectors: np.ndarray
    norms: np.ndarray
    model: dict[str, Any]

    @classmethod
    def of(cls, paths: list[str], vectors: np.ndarray, model: dict[str, Any]) -> Self:
        """Return what a file of these float32 vectors would hold. They are scaled in place."""
        norms = np.empty(len(paths), np.float32)
        for rows in (slice(start, start + BLOCK) for start in range(0, len(paths), BLOCK)):
            vectors[rows], norms[rows] = _unit_and_length(vectors[rows])
        return cls(paths, vectors, norms, model)


def _unit_and_length(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.linalg.norm(vectors.astype(float), axis=1)
    return (vectors / lengths[:, None]).astype(np.float32), lengths


def write_embeddings(
    file: Path,
    paths: Sequence[str],
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    model: Mapping[str, Any],
) -> None:
    """Write the file from blocks of positions in `paths` and their vectors, one block at a time."""
    for leftover in file.parent.glob(f".{glob.escape(file.name)}.*.partial"):
        leftover.unlink()  # a killed job's, which may hold the vectors of photos since removed
    norms = np.zeros(len(paths), np.float32)
    # Nobody else knows the scratch file, and HDF5's locks fail on some shared file systems.
    with replacing(file) as scratch, h5py.File(scratch, "w", locking=False) as h5:
        h5.attrs["format_version"] = WITH_PRECISION if "precision" in model else FORMAT_VERSION
        h5.attrs["model"] = json.dumps(model)
        h5.create_dataset("paths", data=list(paths), dtype=h5py.string_dtype())
        for positions, vectors in blocks:
            table = h5.require_dataset("embeddings", (len(paths), vectors.shape[1]), np.float32)
            order = np.argsort(positions)
            table[positions[order]], norms[positions[order]] = _unit_and_length(vectors[order])
        if not norms.all():
            raise RuntimeError(f"No vector was given for {paths[int(norms.argmin())]}.")
        h5["norms"] = norms
        if not len(paths):
            h5["embeddings"] = np.empty((0, 0), np.float32)


def _open(file: Path) -> h5py.File:
    h5 = h5py.File(file, "r", locking=False)
    version = h5.attrs.get("format_version")
    if version not in (FORMAT_VERSION, WITH_PRECISION):
        h5.close()
        raise InputError(
            f"{file} has format version {version}, and this evenface reads up to {WITH_PRECISION}. "
            "Open it with the release that wrote it, or a later one."
        )
    return h5


def read_model(file: Path) -> dict[str, Any]:
    """Return the record of the model that made an embeddings file."""
    with _open(file) as h5:
        return dict(json.loads(h5.attrs["model"]))


def read_embeddings(file: Path) -> Embeddings:
    """Read an embeddings file whole."""
    with _open(file) as h5:
        paths = h5["paths"].asstr()[:].tolist()
        return Embeddings(paths, h5["embeddings"][:], h5["norms"][:], json.loads(h5.attrs["model"]))
