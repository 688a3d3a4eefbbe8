"""Put the shards' vectors into one file, in the order of their paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from evenface.data.doubts.folders import check_folder_faces
from evenface.util.files import replacing
from evenface.workflow.steps.networks import remove_other_shards

BLOCK = 8192


@dataclass(kw_only=True)
class GatherEmbeddings:
    """The inputs, outputs and params of its rule."""

    shards: list[Path]
    embeddings: Path
    store: Path
    check_folders: bool = False


def run(job: GatherEmbeddings) -> None:
    """Write `embeddings.h5`, a block of rows at a time."""
    parts = [h5py.File(shard, "r", locking=False) for shard in job.shards]
    paths = np.concatenate([part["paths"].asstr()[:] for part in parts])
    order = np.argsort(paths, kind="stable")
    shape = len(paths), max(part["embeddings"].shape[1] for part in parts)
    with replacing(job.embeddings) as scratch, h5py.File(scratch, "w", locking=False) as h5:
        h5.attrs.update(parts[0].attrs)
        h5.create_dataset("paths", data=paths[order].tolist(), dtype=h5py.string_dtype())
        h5["norms"] = np.concatenate([part["norms"][:] for part in parts])[order]
        table = h5.create_dataset("embeddings", shape, np.float32)
        for start, block in _merged(parts, order, shape[1]):
            table[start : start + len(block)] = block
        if job.check_folders:
            check_folder_faces(paths[order].tolist(), table)
    remove_other_shards([shard.stem for shard in job.shards], job.store, job.shards[0].parent)


def _merged(parts: list[Any], order: np.ndarray, width: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each shard is sorted by path, so a block takes one run of rows from each."""
    ends = np.cumsum([len(part["norms"]) for part in parts])
    for start in range(0, len(order), BLOCK):
        rows = order[start : start + BLOCK]
        block = np.empty((len(rows), width), np.float32)
        owner = ends.searchsorted(rows, "right")
        for index in np.unique(owner):
            own = rows[owner == index] - (ends[index] - len(parts[index]["norms"]))
            first, last = own.min(), own.max()
            block[owner == index] = parts[index]["embeddings"][first : last + 1][own - first]
        yield start, block
