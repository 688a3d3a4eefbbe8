"""The config's `custom_calibrators`. Their classes are imported to check the rest of it."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evenface.calibrators import user_code
from evenface.calibrators.catalogue import CALIBRATORS, CUSTOM, create, entry_of
from evenface.calibrators.custom import checked_class, guarded
from evenface.calibrators.entry import like
from evenface.config.parse import typed
from evenface.errors import InputError, about
from evenface.util.files import sha256
from evenface.util.names import RAW

KEY = "custom_calibrators"
SCHEMA = {
    "type": "object",
    "default": {},
    "additionalProperties": {
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "class": {},  # text, or from Python the class itself
            "label": {"type": "string"},
            "settings": {"type": "object", "default": {}},
        },
    },
}
_NAME = re.compile(r"[a-z]([a-z0-9_-]{0,38}[a-z0-9])?", re.IGNORECASE | re.ASCII)
_COLUMNS = ("pair", "fold", "group", "same", "score", "all")
"""Tables with a column for each calibrator have these too."""


def enter(given: Any) -> dict[str, dict[str, Any]]:
    """Put the classes into the catalogue, and return what a job needs to import each again."""
    if isinstance(given, Mapping):
        given = {
            name: keys if isinstance(keys, Mapping) else {"class": keys}
            for name, keys in given.items()
        }
    described = typed(given, SCHEMA, KEY)
    kinds, taken = {}, {*CALIBRATORS, RAW, *_COLUMNS}
    for name, keys in described.items():
        with about(f"Config: {KEY}.{name}"):
            if not _NAME.fullmatch(name) or name.casefold() in taken:
                raise InputError(
                    "that name is taken, or cannot name a file. Use up to 40 letters, digits, _ "
                    "and -, start with a letter, and avoid the built-in calibrators' names."
                )
            taken.add(name.casefold())
            kinds[name] = _import(keys)
    labels = Counter(kind.entry.label for kind in kinds.values())
    labels.update(entry.label for entry in CALIBRATORS.values())
    for name, keys in described.items():
        entry = kinds[name].entry
        keys.setdefault("label", entry.label if entry.label and labels[entry.label] == 1 else name)
        # A class without an entry takes whatever settings it is given.
        rules = entry.settings if entry.label else _inferred(keys["settings"])
        whole = {"type": "object", "properties": rules, "additionalProperties": False}
        keys["settings"] = typed(keys["settings"], whole, f"{KEY}.{name}.settings")
        keys["schema"] = {
            key: rule | {"default": keys["settings"][key]} for key, rule in rules.items()
        }
        CUSTOM[name] = guarded(kinds[name], name, label=keys["label"], settings=keys["schema"])
        with about(f"Config: {KEY}"):
            create(name, keys["settings"])
    labels = Counter(entry_of(name).label for name in (*CALIBRATORS, *described))
    if twice := [label for label, count in labels.items() if count > 1]:
        raise InputError(f"Config: two calibrators have the label '{twice[0]}'. Change a `label`.")
    return described


def _import(keys: dict[str, Any]) -> Any:
    """Return the class, and note in `keys` where it lies and what it was made from."""
    if not keys.get("class"):
        raise InputError("it needs `class`, such as `my_methods.py:Mine`.")
    if not isinstance(place := keys["class"], str):
        keys["class"] = f"{checked_class(place).__module__}:{place.__name__}"
        return place
    kind = checked_class(user_code.import_to_plan(place))
    folder, files, keys["imports"] = user_code.sources(place, kind)
    keys |= {"folder": str(folder), "sha256": {str(file): sha256(file) for file in files}}
    return kind


def _inferred(settings: Mapping[str, Any]) -> dict[str, dict]:
    def value(given: Any) -> Any:
        if isinstance(given, list):
            return [*map(value, given)]
        for kind in (int, float) if isinstance(given, str) else ():
            with suppress(ValueError):
                return kind(given)
        return {"true": True, "false": False}.get(str(given).casefold(), given)

    return {key: like(value(given)) for key, given in settings.items()}
