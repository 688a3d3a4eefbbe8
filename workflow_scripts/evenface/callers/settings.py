"""An entry of the config's `models` that has `embed` or `compare`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from evenface.callers.worker import COMPARE, EMBED
from evenface.errors import InputError
from evenface.faces.records import MODELS
from evenface.util.files import user_path

GIVES = {EMBED: "embeddings", COMPARE: "scores"}
"""The kind of data set that each is audited like."""
DEFAULT_MAX_CALLS = 10_000
THRESHOLD_KEYS = ("thresholds", "match_rule")
SCALE_KEYS = ("higher_is_same", "failed_scores")
"""These and `THRESHOLD_KEYS` are a data set's keys, which such a model may have for itself."""

_OF_BOTH = {
    "version": {"type": "string", "minLength": 1},
    "python": {"type": "string", "minLength": 1},
    "workers": {"type": "integer", "minimum": 1, "maximum": 256, "default": 1},
    "timeout": {"type": "number", "exclusiveMinimum": 0, "maximum": 86_400, "default": 60},
    "retries": {"type": "integer", "minimum": 0, "maximum": 100, "default": 8},
    "max_calls": {"type": "integer", "minimum": 1, "maximum": 20_000_000},
    "thresholds": {"type": "array", "items": {"type": "number"}, "uniqueItems": True},
    "match_rule": {"type": "string", "enum": [">", ">=", "<", "<="]},
}
_OF_SCORES = {
    "higher_is_same": {"type": "boolean"},
    "failed_scores": {"type": "array", "items": {"type": "number"}},
}
SCHEMAS: dict[str, dict[str, Any]] = {
    kind: {
        "type": "object",
        "additionalProperties": False,
        "properties": {kind: {"type": "string"}, **_OF_BOTH, **further},
    }
    for kind, further in ((EMBED, {}), (COMPARE, _OF_SCORES))
}


def kind_of(keys: Any) -> str | None:
    """Return `embed` or `compare` for an entry of `models`, or None if it is a network's file."""
    return next((kind for kind in SCHEMAS if isinstance(keys, Mapping) and kind in keys), None)


def check_kind(name: str, keys: Any) -> None:
    """Refuse an entry of `models` with both functions, or with the keys for one and none."""
    if not isinstance(keys, Mapping):
        return
    if SCHEMAS.keys() <= keys.keys():
        raise InputError(
            f"Config: models.{name} has both `embed` and `compare`. Make two models of them."
        )
    if not (kind_of(keys) or "weights" in keys) and (stray := _OF_BOTH.keys() & keys.keys()):
        raise InputError(
            f"Config: models.{name} has `{min(stray)}`, and no function to call. Name it under "
            '`embed` or `compare`, as in `compare: "vendor.py:compare"`.'
        )


class Caller(NamedTuple):
    """What a config does not say of a called model."""

    function: Callable[..., Any] | None = None
    """One of this process, in place of the one that the model names."""
    store: Path | None = None
    keeps_unlisted: bool = False
    """Whether a photo's answers stay for as long as its file does. A notebook's table is often a
    part of the data, and leaving a row out of it removes nobody."""


@dataclass(frozen=True, kw_only=True)
class CalledModel:
    """But for `name`, `kind` and `function`, a field is the key of its name."""

    name: str
    kind: str
    function: str
    """Where it is, as in `vendor.py:compare` or `package.module:compare`."""
    version: str
    python: str = ""
    workers: int = 1
    timeout: float = 60
    retries: int = 8
    max_calls: int | None = None

    @classmethod
    def of(cls, name: str, keys: Mapping[str, Any]) -> Self:
        """Build it from an entry that fits one of `SCHEMAS`, or raise `InputError`."""
        kind, where = kind_of(keys), f"Config: models.{name}"
        assert kind is not None
        if name.casefold() in MODELS:
            raise InputError(f"{where}: evenface uses that name itself. Choose another.")
        if not all(keys[kind].rpartition(":")):
            raise InputError(
                f'{where}.{kind} must name a file and its function: "vendor.py:{kind}".'
            )
        if "version" not in keys:
            raise InputError(
                f'{where} needs the system\'s `version`, such as "4.2". Its answers are stored '
                "under that, and asked for again when it changes."
            )
        return cls(
            name=name,
            kind=kind,
            function=keys[kind],
            python=str(user_path(keys["python"])) if "python" in keys else "",
            **{key: keys[key] for key in ("version", "workers", "timeout", "retries")},
            max_calls=keys.get("max_calls"),
        )

    @property
    def most_pairs(self) -> int:
        """How many a `compare` may be asked for. An `embed` has no such default."""
        return self.max_calls or DEFAULT_MAX_CALLS

    @property
    def place(self) -> tuple[str, str]:
        """The function's file or module, and its name there."""
        source, _, name = self.function.rpartition(":")
        return str(user_path(source)), name

    @property
    def record(self) -> dict[str, str]:
        """What embeddings and saved calibrators say of the system."""
        return {"name": self.name, "version": self.version}

    @property
    def provenance(self) -> str:
        """What a report says of it."""
        return f"Version {self.version}, called through `{self.kind}`"

    def check_photo_count(self, photos: int) -> None:
        """Refuse more photos to embed than `max_calls`."""
        if self.max_calls and photos > self.max_calls:
            raise InputError(
                f"The model '{self.name}' takes a call for each of {photos:,} photos, and its "
                f"`max_calls` is {self.max_calls:,}. Raise that, or list fewer photos."
            )
