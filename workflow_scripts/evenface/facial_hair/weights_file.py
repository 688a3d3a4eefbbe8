"""Reading and writing a classifier's weights: ours, and the paper's published ResNet-50."""

import json
import pickle
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from evenface.errors import InputError
from evenface.facial_hair.attributes import ATTRIBUTES
from evenface.facial_hair.framing import FRAMINGS, Framing
from evenface.facial_hair.network import Classifier, Record, build
from evenface.util.files import replacing

FORMAT_VERSION = 2
"""Version 2 adds the record's optional fields. A file that needs none is written as version 1, with
the bytes that it always had: stored beard areas are known by its checksum."""
KEY = "evenface.facial_hair"

AUTHORS = Record(
    "resnet50", 224, (125.3, 123.0, 113.9), (63.0, 62.1, 66.7), FRAMINGS["celeba"], 0.5
)
"""What the authors' code does around its checkpoints, which record none of it."""


def write_tensors(file: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    """Write tensors and a versioned JSON header, whole or not at all."""
    text = json.dumps({"version": 1, **header})
    content = save({name: value.cpu().contiguous() for name, value in tensors.items()}, {KEY: text})
    with replacing(file) as scratch:
        scratch.write_bytes(content)


def read_tensors(file: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return what `write_tensors` wrote."""
    try:
        with safe_open(file, "pt") as opened:
            header = json.loads((opened.metadata() or {})[KEY])
            tensors = {name: opened.get_tensor(name).clone() for name in opened.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(
            f"{file} is damaged, or is no facial-hair classifier of evenface's ({error}). "
            "Give a variant's weights.safetensors, or the authors' .pth file."
        ) from error
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{file} has format version {header.get('version')}, and this evenface reads "
            f"up to {FORMAT_VERSION}. Use the evenface that wrote it, or train again."
        )
    return tensors, header


def save_classifier(
    file: Path, state: Mapping[str, Tensor], record: Record, training: Mapping[str, Any]
) -> None:
    """Write a network's state, its record, and how it was trained."""
    fields = {name: value for name, value in asdict(record).items() if value is not None}
    version = 2 if fields.keys() & {"crop", "mirror", "temperature", "blocks"} else 1
    header = {"version": version, "attributes": ATTRIBUTES, "record": fields, "training": training}
    write_tensors(file, state, header)


def load_classifier(file: Path, device: str) -> Classifier:
    """Return the classifier in one of our `.safetensors` files, or in the authors' checkpoint."""
    if not file.is_file():
        raise InputError(f"The weights {file} do not exist. Correct their path in the config.")
    if _is_ours(file):
        state, header = read_tensors(file)
        fields = header["record"]
        record = Record(**fields | {"framing": Framing(**fields["framing"])})
    else:
        state, record = _authors_state(file), AUTHORS
    network = build(record.backbone, record.size, record.blocks)
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(
            f"{file} does not fit a {record.backbone} with {len(ATTRIBUTES)} outputs. Give a "
            f"variant's weights.safetensors, or the authors' ResNet-50. {str(error)[:300]}"
        ) from error
    return Classifier(network, record, device)


def _is_ours(file: Path) -> bool:
    return file.suffix.lower() == ".safetensors"


def _authors_state(file: Path) -> dict[str, Tensor]:
    problem = (
        f"{file} is not a plain state dict. It is damaged, or holds a whole pickled model, which "
        "is never loaded: save its `state_dict()` instead."
    )
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError) as error:
        raise InputError(problem) from error
    if not isinstance(state, Mapping):
        raise InputError(problem)
    return {
        str(name).removeprefix("module.").removeprefix("model."): value
        for name, value in state.items()
    }
