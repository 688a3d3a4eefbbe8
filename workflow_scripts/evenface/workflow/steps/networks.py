"""What the steps that run a network share: its weights and its shards."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.faces.records import DETECTORS
from evenface.faces.user_models import model_record
from evenface.util.files import changed_meanwhile, remove, sha256, unchanged


@dataclass(kw_only=True)
class Network:
    """What a step needs to find a detector's or a model's record and weights."""

    name: str
    own_models: dict[str, Any]
    weights_dir: str
    prefer_packaged: bool


def weights_file(job: Network) -> Path | None:
    """Return the file of a network's weights, fetched if need be. None if its library has them."""
    from evenface.faces.weights import locate

    weights = (DETECTORS.get(job.name) or model_record(job.name, job.own_models)).weights
    return locate(weights, Path(job.weights_dir), job.prefer_packaged) if weights else None


@contextmanager
def verified_weights(job: Network, receipt: Path) -> Iterator[Path | None]:
    """Yield the weights file to load, if it is still the one that results are stored under."""
    file = weights_file(job)
    with unchanged([file] if file else []):
        if file is not None and sha256(file) != checksum(receipt):
            receipt.unlink()
            raise changed_meanwhile(file)
        yield file


def checksum(receipt: Path | None) -> str | None:
    """Return the SHA-256 of a network's weights, or None if it has no file of them."""
    return json.loads(receipt.read_bytes())["sha256"] if receipt else None


def remove_other_shards(shards: Collection[str], *folders: Path) -> None:
    """Delete what is left from an earlier division into shards: it may hold removed photos."""
    for entry in [entry for folder in folders for entry in folder.glob("*-of-*")]:
        if entry.name.split(".")[0] not in shards:
            remove(entry)
