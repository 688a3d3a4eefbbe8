"""What a calibrator class declares about itself: its label, its needs and its settings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from evenface.errors import InputError, suggest

_TYPES = {"boolean": bool, "integer": int, "number": float, "string": str, "array": list}


@dataclass(frozen=True)
class Entry:
    """All that the config, the workflow and the report know about a method."""

    label: str
    module: str = ""
    """The bare name of the class's module. It is filled in from the class."""
    summary: str = ""
    needs_embeddings: bool = False
    needs_groups_to_fit: bool = False
    needs_groups_to_predict: bool = False
    needs_identities: bool = False
    """To fit. No method needs them to predict."""
    needs_torch: bool = False
    """To fit. No method needs it to predict."""
    monotone_in_group: bool = False
    """The method cannot change the ranking of the pairs inside a group."""
    holds_faces: bool = False
    """The shipped file holds people's embeddings, which are personal data. No built-in's does."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The JSON schema of each setting, with its `default`. A plain value may be given in place of a
    schema: it is then the default, and the setting takes any value of its type."""
    reads_groups: bool = False
    """To fit, where there are any. Unlike with `needs_groups_to_fit`, it can do without."""
    reads_targets: bool = False
    """The fit depends on the calibrator's `target_fmr`."""
    reads_conditions: bool = False
    """It is given `Pairs.conditions` where the study has photos."""

    def __post_init__(self) -> None:
        schemas = {
            key: setting if isinstance(setting, Mapping) and "default" in setting else like(setting)
            for key, setting in self.settings.items()
        }
        object.__setattr__(self, "settings", schemas)

    @property
    def can_recognise_people(self) -> bool:
        """Whether a fit can do better on people whom it has seen, by a face or a small group."""
        return self.needs_embeddings or self.needs_groups_to_predict

    def complete(self, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings of the calibrator `name`: the given ones, checked, and defaults."""
        settings = {key: schema["default"] for key, schema in self.settings.items()}
        for key, value in given.items():
            if key not in self.settings:
                remedy = suggest(key, self.settings) if self.settings else "It takes none."
                raise InputError(f"The calibrator '{name}' has no setting '{key}'. {remedy}")
            settings[key] = _checked(f"{name}.{key}", value, self.settings[key])
        return settings


def like(default: Any) -> dict:
    """Return the schema of a setting that takes any value of its default's type."""
    if isinstance(default, list | tuple):
        items = like(default[0]) if default else {}
        mixed = any(isinstance(item, float) for item in default)
        return {"type": "array", "items": like(0.0) if mixed else items, "default": [*default]}
    for name, kind in _TYPES.items():
        if isinstance(default, kind):
            return {"type": name, "default": default}
    raise InputError(
        f"A setting is a number, a text, true or false, or a list of those, unlike {default!r}."
    )


def count(default: int, description: str, minimum: int = 1) -> dict:
    """Return the schema of a setting that is a whole number."""
    return {"type": "integer", "minimum": minimum, "default": default, "description": description}


def number(default: float, description: str, **bounds: float) -> dict:
    """Return the schema of a setting that is a real number. `bounds` are JSON Schema's."""
    return {"type": "number", **bounds, "default": default, "description": description}


def rate(default: float, description: str = "Adam's learning rate.") -> dict:
    """Return the schema of a learning rate."""
    return number(default, description, exclusiveMinimum=0, maximum=1)


def minimum(default: int, subset: str, what: str) -> dict:
    """Return the schema of the least that a group or a cluster needs for a fit of its own."""
    return count(default, f"A {subset} with fewer {what} gets the global treatment.", minimum=2)


SHARED_FMR = number(
    0.05, "The FMR at which thresholds are made equal.", exclusiveMinimum=0, exclusiveMaximum=1
)
L2_PENALTY = number(
    1.0, "Half the squared weights times this is added to the summed log loss.", exclusiveMinimum=0
)


def _checked(key: str, value: Any, schema: dict) -> Any:
    """Return a setting as a plain value, if its schema allows it."""
    if (name := schema["type"]) not in ("integer", "number"):
        value = [*value] if isinstance(value, tuple) else value
        if isinstance(value, _TYPES[name]) and value in schema.get("enum", [value]):
            return value
        wanted = f"one of {schema['enum']}" if "enum" in schema else f"like {schema['default']!r}"
        raise InputError(f"The setting {key} is {value!r}. Make it {wanted}.")
    whole = schema["type"] == "integer"
    if (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and math.isfinite(real := float(value))
        and (real.is_integer() or not whole)
        and schema.get("minimum", -math.inf) <= real <= schema.get("maximum", math.inf)
        and schema.get("exclusiveMinimum", -math.inf) < real
        and real < schema.get("exclusiveMaximum", math.inf)
    ):
        return int(real) if whole else real
    words = {
        "minimum": "at least",
        "exclusiveMinimum": "above",
        "maximum": "at most",
        "exclusiveMaximum": "below",
    }
    bounds = " and ".join(f"{words[bound]} {schema[bound]}" for bound in words if bound in schema)
    kind = "a whole number" if whole else "a number"
    raise InputError(f"The setting {key} is {value!r}. Make it {kind}{bounds and ', '}{bounds}.")
