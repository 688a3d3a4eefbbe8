"""The config's `models:` key: users' own networks, as records. Standard library only."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evenface.errors import InputError, suggest
from evenface.faces.records import BOX_CROPS, MODELS, TEMPLATES, Model, Weights
from evenface.util.files import user_path

MODULES = {
    ".onnx": "onnx",
    ".pt2": "pt2",
    **dict.fromkeys((".pt", ".pth", ".ts", ".jit", ".torchscript"), "torchscript"),
}
HUB_ADDRESSES = (
    re.compile(r"hf://(?P<repo>[^/@]+/[^/@]+)(@(?P<revision>[^/]+))?/(?P<file>.+)"),
    re.compile(
        r"https://(huggingface|hf)\.co/(?P<repo>[^/]+/[^/]+)/(blob|resolve)/(?P<revision>[^/]+)"
        r"/(?P<file>[^?]+)(\?.*)?"
    ),
)

# Preprocessing has no defaults: a wrong guess gives plausible vectors and wrong error rates.
SCHEMA: dict[str, Any] = {
    "type": "object",
    "required": ["weights", "size", "template", "channels", "mean", "std"],
    "additionalProperties": False,
    "properties": {
        "weights": {"type": "string", "minLength": 1},
        "size": {"type": "integer", "minimum": 8, "maximum": 2048},
        "width": {"type": "integer", "minimum": 8, "maximum": 2048},
        "template": {"type": "string", "enum": [*TEMPLATES, *BOX_CROPS]},
        "channels": {"type": "string", "enum": ["rgb", "bgr", "grey"]},
        "mean": {"type": ["number", "array"], "items": {"type": "number"}},
        "std": {"type": ["number", "array"], "items": {"type": "number"}},
        "sha256": {"type": "string", "pattern": "^[0-9a-fA-F]{64}$"},
        "batch_size": {"type": "integer", "minimum": 1},
        "output": {"type": "string", "minLength": 1},
        "licence": {"type": "string"},
        "trained_on": {"type": "string"},
        "overlaps": {"type": "array", "items": {"type": "string"}, "uniqueItems": True},
    },
}


def model_record(name: str, user_models: Mapping[str, Mapping[str, Any]]) -> Model:
    """Return the record of a built-in model, or of one under the config's `models:`."""
    if name in user_models:
        return record(name, user_models[name])
    if name not in MODELS:
        raise InputError(
            f"Config: no model is named '{name}'. {suggest(name, [*MODELS, *user_models])}"
        )
    return MODELS[name]


def record(name: str, settings: Mapping[str, Any]) -> Model:
    """Return the record for an entry that fits `SCHEMA`, or raise `InputError`."""
    where = f"Config: models.{name}"
    if name.casefold() in (*MODELS, "external"):
        raise InputError(f"{where}: evenface uses that name itself. Choose another.")
    mean, std = (_for_each_channel(settings[key], f"{where}.{key}") for key in ("mean", "std"))
    if min(std) <= 0:
        raise InputError(f"{where}.std must be above 0. Use 1 to leave the pixels unscaled.")
    if all(0 < value < 1 for value in std):
        raise InputError(
            f"{where}: `mean` and `std` are for pixels from 0 to 255, and these look meant for "
            "pixels from 0 to 1. Multiply both by 255."
        )
    weights = _weights(name, settings, where)
    module = MODULES.get(Path(weights.file).suffix.lower())
    if module is None:
        raise InputError(
            f"{where}.weights must be an ONNX, `torch.export` or TorchScript file, ending in one "
            f"of: {', '.join(MODULES)}. Export the network to one of those."
        )
    return Model(
        name,
        module,
        weights,
        size=settings["size"],
        template=settings["template"],
        channels=settings["channels"],
        mean=mean,
        std=std,
        licence=settings.get("licence", "Not stated"),
        trained_on=settings.get("trained_on", "Not stated"),
        overlaps=tuple(settings.get("overlaps", ())),
        width=settings.get("width"),
        batch_size=settings.get("batch_size"),
        output=settings.get("output"),
    )


def quantised_output(name: str) -> InputError:
    """Return the refusal of a model that gives codes in place of a vector's values."""
    return InputError(
        f"The model {name} gives whole numbers, as a quantised output does. Their cosines are "
        "wrong until the zero point is subtracted. Export it with an output of floats: in ONNX, "
        "end it in DequantizeLinear. Its inner layers can stay quantised."
    )


def _for_each_channel(given: float | list[float], where: str) -> tuple[float, float, float]:
    values = given if isinstance(given, list) else [given]
    if len(values) not in (1, 3):
        raise InputError(f"{where} must be one number, or three in the order of `channels`.")
    first, second, third = (float(value) for value in (values * 3)[:3])
    return first, second, third


def _weights(name: str, settings: Mapping[str, Any], where: str) -> Weights:
    given, checksum = settings["weights"], settings.get("sha256", "").lower() or None
    for pattern in HUB_ADDRESSES:
        if match := pattern.fullmatch(given):
            hub = match["repo"], unquote(match["revision"] or "main"), unquote(match["file"])
            return Weights(name + Path(hub[2]).suffix, sha256=checksum, hub=hub)
    if "://" in given:
        raise InputError(
            f"{where}.weights must be a path, or a file on Hugging Face such as "
            "hf://owner/repository/model.onnx. Download any other file first."
        )
    path = str(user_path(given))
    return Weights(path, sha256=checksum, path=path)
