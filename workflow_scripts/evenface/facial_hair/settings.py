"""The config's `facial_hair.train`: its schema, and the variants that it describes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evenface.errors import InputError, suggest
from evenface.util.files import user_path

LOSSES = ("bce", "bce_moon", "focal", "lcp", "lcp_lc", "lcp_soft")
REQUIRED = ("images", "annotations", "partition")
CELEBA_LISTS = ("celeba_identities", "celeba_attributes")
PATHS = (*REQUIRED, *CELEBA_LISTS, "consistency_images", "weights")


@dataclass(frozen=True, kw_only=True)
class Variant:
    """One classifier's settings. A field is the key of its name, with that key's default.

    A variant with `weights` is evaluated and not trained. Without a `seed` it takes the run's.
    A new key is unset by default, so that earlier checkpoints keep their names.
    """

    images: str = ""
    annotations: str = ""
    partition: str = ""
    celeba_identities: str = ""
    celeba_attributes: str = ""
    beardless: int | None = None
    consistency_images: str = ""
    weights: str = ""
    demo: bool = False
    loss: str = ""
    seed: int | None = None
    backbone: str = "resnet50"
    pretrained: bool = True
    blocks: int | None = None
    frozen_blocks: int | None = None
    size: int = 224
    framing: str = "auto"
    crop: Sequence[float] | None = None
    jitter: bool | None = None
    mirror: bool | None = None
    confidence: str = ""
    epochs: int = 50
    batch_size: int = 256
    learning_rate: float = 0.001
    schedule: str = "constant"
    epoch_by: str = "consistent_accuracy"
    precision: str = "auto"
    logit_threshold: float = 0.5
    focal_gamma: float = 2.0
    lcp_alpha: float = 1.0
    lcp_beta: float = 24.0
    lcp_weight: float = 0.5
    soft_beta: float = 0.25
    soft_gamma: float = 3.0
    soft_weight: float = 0.1

    def as_json(self) -> dict[str, Any]:
        """Return the keys that are set. Checkpoints and finished trainings are known by these."""
        return {key: value for key, value in asdict(self).items() if value not in (None, "")}


DEFAULTS = Variant().as_json()

_KEYS: dict[str, dict[str, Any]] = {
    **{key: {"type": "string", "minLength": 1} for key in PATHS},
    "demo": {"type": "boolean"},
    "loss": {"type": "string", "enum": list(LOSSES)},
    "seed": {"type": "integer", "minimum": 0, "maximum": 4294967295},
    "backbone": {"type": "string", "minLength": 1},
    "pretrained": {"type": "boolean"},
    "blocks": {"type": "integer", "minimum": 1},
    "frozen_blocks": {"type": "integer", "minimum": 1},
    "size": {"type": "integer", "minimum": 16, "maximum": 1024},
    "framing": {"type": "string", "enum": ["auto", "celeba", "arcface"]},
    "crop": {
        "type": "array",
        "items": {"type": "number", "minimum": 0, "maximum": 1},
        "minItems": 4,
        "maxItems": 4,
    },
    "jitter": {"type": "boolean"},
    "mirror": {"type": "boolean"},
    "beardless": {"type": "integer", "minimum": 0},
    "confidence": {"type": "string", "enum": ["fitted", "raw"]},
    "epochs": {"type": "integer", "minimum": 1},
    "batch_size": {"type": "integer", "minimum": 4},
    "learning_rate": {"type": "number", "exclusiveMinimum": 0},
    "schedule": {"type": "string", "enum": ["constant", "cosine", "one_cycle", "plateau"]},
    "epoch_by": {"type": "string", "enum": ["consistent_accuracy", "accuracy"]},
    "precision": {"type": "string", "enum": ["auto", "fastest", "mixed", "float32"]},
    "logit_threshold": {"type": "number"},
    "focal_gamma": {"type": "number", "minimum": 0},
    "lcp_alpha": {"type": "number", "minimum": 0},
    "lcp_beta": {"type": "number", "minimum": 0},
    "lcp_weight": {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
    "soft_beta": {"type": "number", "minimum": 0},
    "soft_gamma": {"type": "number", "minimum": 0},
    "soft_weight": {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
}

SCHEMA: dict[str, Any] = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        **_KEYS,
        **{key: _KEYS[key] | {"default": value} for key, value in DEFAULTS.items()},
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
                "properties": _KEYS,
            },
        },
    },
}


def variants(
    train: Mapping[str, Any], demo_folder: Path = Path("results/work/painted")
) -> dict[str, Variant]:
    """Return each variant's complete settings, for a `train` that has passed `SCHEMA`.

    With `demo`, the photos and label files are those that a job paints in `demo_folder`.
    """
    shared = {key: value for key, value in train.items() if key != "variants"}
    if "variants" in train:
        listed = train["variants"]
    elif "weights" in train:
        listed = ["given"]
    else:
        listed = [train["loss"]] if "loss" in train else LOSSES
    overrides = listed if isinstance(listed, Mapping) else {name: {} for name in listed}
    return {name: _variant(name, shared, overrides[name], demo_folder) for name in overrides}


def _variant(
    name: str, shared: dict[str, Any], overrides: Mapping[str, Any], demo_folder: Path
) -> Variant:
    where = f"Config: facial_hair.train, variant '{name}'"
    settings: dict[str, Any] = shared | ({"loss": name} if name in LOSSES else {}) | dict(overrides)
    if settings.get("demo"):
        if given := sorted(settings.keys() & REQUIRED):
            raise InputError(f"{where} has both `demo` and `{given[0]}`. Remove one.")
        settings |= training_files(demo_folder)
    for key in REQUIRED:
        if key not in settings:
            raise InputError(f"{where} needs `{key}`. Add it under facial_hair.train.")
    if not settings.keys() & {"loss", "weights"}:
        raise InputError(f"{where} needs a `loss`. {suggest(name, LOSSES)}")
    if settings.get("beardless") or settings.keys() & CELEBA_LISTS:
        for key in CELEBA_LISTS:
            if key not in settings:
                raise InputError(f"{where} needs `{key}` to find beardless photos. Add it.")
    left, top, right, bottom = settings.get("crop", (0, 0, 1, 1))
    if left >= right or top >= bottom:
        raise InputError(f"{where}: `crop` is empty. Give its left, top, right and bottom edges.")
    settings |= {key: str(user_path(settings[key])) for key in PATHS if key in settings}
    return Variant(**settings)


def training_files(folder: Path) -> dict[str, str]:
    """Return the settings that name the painted training set in `folder`."""
    return {
        "images": str(folder),
        "annotations": str(folder / "facial_hair_annotations.csv"),
        "partition": str(folder / "label_partition.csv"),
    }
