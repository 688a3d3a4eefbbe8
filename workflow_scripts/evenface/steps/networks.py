"""What the steps that run a network share: its weights and its shards."""

import json
from collections.abc import Collection
from pathlib import Path

from evenface.errors import InputError
from evenface.faces.records import DETECTORS
from evenface.faces.user_models import model_record
from evenface.files import remove, sha256
from evenface.workflow.jobs.faces import Network


def weights_file(job: Network) -> Path | None:
    """Return the file of a network's weights, fetched if need be. None if its library has them."""
    from evenface.faces.weights import locate

    weights = (DETECTORS.get(job.name) or model_record(job.name, job.own_models)).weights
    return locate(weights, Path(job.weights_dir), job.prefer_packaged) if weights else None


def verified_weights(job: Network, receipt: Path) -> Path | None:
    """Return the weights file, if it is still the one that results are stored under."""
    file = weights_file(job)
    if file is not None and sha256(file) != checksum(receipt):
        receipt.unlink()
        raise InputError(f"{file} has changed since it was checked. Run again to use the new one.")
    return file


def checksum(receipt: Path | None) -> str | None:
    """Return the SHA-256 of a network's weights, or None if it has no file of them."""
    return json.loads(receipt.read_bytes())["sha256"] if receipt else None


def remove_other_shards(shards: Collection[str], *folders: Path) -> None:
    """Delete what is left from an earlier division into shards: it may hold removed photos."""
    for entry in [entry for folder in folders for entry in folder.glob("*-of-*")]:
        if entry.name.split(".")[0] not in shards:
            remove(entry)
