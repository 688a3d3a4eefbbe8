"""The config's `facial_hair.train`: its schema, and the variants that it describes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenface.errors import InputError, suggest
from evenface.facial_hair import demo

LOSSES = ("bce", "bce_moon", "focal", "lcp", "lcp_lc", "lcp_soft")
REQUIRED = ("images", "annotations", "partition")
PATHS = (*REQUIRED, "consistency_images", "weights")

_KEYS: dict[str, dict[str, Any]] = {
    **{key: {"type": "string", "minLength": 1} for key in PATHS},
    "demo": {"type": "boolean", "default": False},
    "loss": {"type": "string", "enum": list(LOSSES)},
    "seed": {"type": "integer", "minimum": 0, "maximum": 4294967295},
    "backbone": {"type": "string", "minLength": 1, "default": "resnet50"},
    "pretrained": {"type": "boolean", "default": True},
    "size": {"type": "integer", "minimum": 16, "maximum": 1024, "default": 224},
    "framing": {"type": "string", "enum": ["auto", "celeba", "arcface"], "default": "auto"},
    "epochs": {"type": "integer", "minimum": 1, "default": 50},
    "batch_size": {"type": "integer", "minimum": 4, "default": 256},
    "learning_rate": {"type": "number", "exclusiveMinimum": 0, "default": 0.001},
    "schedule": {
        "type": "string",
        "enum": ["constant", "cosine", "plateau"],
        "default": "constant",
    },
    "epoch_by": {
        "type": "string",
        "enum": ["consistent_accuracy", "accuracy"],
        "default": "consistent_accuracy",
    },
    "precision": {"type": "string", "enum": ["auto", "mixed", "float32"], "default": "auto"},
    "logit_threshold": {"type": "number", "default": 0.5},
    "focal_gamma": {"type": "number", "minimum": 0, "default": 2.0},
    "lcp_alpha": {"type": "number", "minimum": 0, "default": 1.0},
    "lcp_beta": {"type": "number", "minimum": 0, "default": 24.0},
    "lcp_weight": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.5},
    "soft_beta": {"type": "number", "minimum": 0, "default": 0.25},
    "soft_gamma": {"type": "number", "minimum": 0, "default": 3.0},
    "soft_weight": {"type": "number", "minimum": 0, "exclusiveMaximum": 1, "default": 0.1},
}
DEFAULTS = {key: rule["default"] for key, rule in _KEYS.items() if "default" in rule}

SCHEMA: dict[str, Any] = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        **_KEYS,
        "variants": {
            "type": ["object", "array"],
            "items": _KEYS["loss"],
            "minItems": 1,
            "uniqueItems": True,
            "minProperties": 1,
            "additionalProperties": {
                "type": "object",
                "additionalProperties": False,
                # With no defaults here, a key that a variant leaves out comes from above.
                "properties": {
                    key: {word: value for word, value in rule.items() if word != "default"}
                    for key, rule in _KEYS.items()
                },
            },
        },
    },
}


def variants(
    train: Mapping[str, Any], demo_folder: Path = Path("results/work/painted")
) -> dict[str, dict[str, Any]]:
    """Return each variant's complete settings, for a `train` that has passed `SCHEMA`.

    A variant with `weights` is evaluated and not trained. `seed` is there only if it was given.
    With `demo`, the photos and label files are those that a job paints in `demo_folder`.
    """
    shared = DEFAULTS | {key: value for key, value in train.items() if key != "variants"}
    if "variants" in train:
        listed = train["variants"]
    elif "weights" in train:
        listed = ["given"]
    else:
        listed = [train["loss"]] if "loss" in train else LOSSES
    own = listed if isinstance(listed, Mapping) else {name: {} for name in listed}
    return {name: _variant(name, shared, own[name], demo_folder) for name in own}


def _variant(
    name: str, shared: dict[str, Any], own: Mapping[str, Any], demo_folder: Path
) -> dict[str, Any]:
    where = f"Config: facial_hair.train, variant '{name}'"
    settings = shared | ({"loss": name} if name in LOSSES else {}) | dict(own)
    if settings["demo"]:
        if given := sorted(settings.keys() & REQUIRED):
            raise InputError(f"{where} has both `demo` and `{given[0]}`. Remove one.")
        settings |= demo.training_files(demo_folder)
    for key in REQUIRED:
        if key not in settings:
            raise InputError(f"{where} needs `{key}`. Add it under facial_hair.train.")
    if not settings.keys() & {"loss", "weights"}:
        raise InputError(f"{where} needs a `loss`. {suggest(name, LOSSES)}")
    return settings | {
        key: str(Path(settings[key]).expanduser()) for key in PATHS if key in settings
    }
