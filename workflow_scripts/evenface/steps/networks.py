"""What the steps that run a network share: its weights, and the recipe of its store."""

import json
import shutil
from collections.abc import Collection, Mapping
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from evenface.errors import InputError
from evenface.faces.records import DETECTORS, Weights
from evenface.faces.user_models import model_record
from evenface.files import sha256

LIBRARIES = (
    "torch",
    "onnxruntime",
    "numba",
    "llvmlite",
    "pillow",
    "opencv",
    "retina-face",
    "deepface",
    "facenet",
    "timm",
)


def weights_of(settings: Mapping[str, Any]) -> Weights | None:
    """Return the record of a network's weights, or None if its library holds them."""
    if settings["name"] in DETECTORS:
        return DETECTORS[settings["name"]].weights
    return model_record(settings["name"], settings["own_models"]).weights


def weights_file(settings: Mapping[str, Any]) -> Path | None:
    """Return the file of a network's weights, which is fetched if need be."""
    from evenface.faces.weights import locate

    weights = weights_of(settings)
    if weights is None:
        return None
    return locate(weights, Path(settings["weights_dir"]), settings["prefer_packaged"])


def vouched_file(settings: Mapping[str, Any], receipt: Path) -> Path | None:
    """Return the weights file, if it is still the one that results are stored under."""
    file = weights_file(settings)
    if file is not None and sha256(file) != json.loads(receipt.read_bytes())["sha256"]:
        receipt.unlink()
        raise InputError(f"{file} has changed since it was checked. Run again to use the new one.")
    return file


def recipe(settings: Mapping[str, Any], receipt: Path | None, device: str) -> dict[str, Any]:
    """Return everything but the photo that a network's result depends on."""
    installed = {(found.name or "").lower(): found.version for found in distributions()}
    return {
        "name": settings["name"],
        "weights_sha256": json.loads(receipt.read_bytes())["sha256"] if receipt else None,
        "device": device,
        "source": settings["source"],
        "libraries": {
            name: installed[name] for name in sorted(installed) if name.startswith(LIBRARIES)
        },
    }


def remove_other_shards(shards: Collection[str], *folders: Path) -> None:
    """Delete what is left from an earlier division into shards: it may hold removed photos."""
    for entry in [entry for folder in folders for entry in folder.glob("*-of-*")]:
        if entry.name.split(".")[0] not in shards:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
