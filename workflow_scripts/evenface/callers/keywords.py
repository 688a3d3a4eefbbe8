"""The keywords of `evenface.measure` that make a function a model."""

from collections.abc import Mapping
from typing import Any

from evenface.callers.answers import FOLDER
from evenface.callers.settings import SCHEMAS, Caller, kind_of
from evenface.errors import InputError
from evenface.util.files import user_path

UNVERSIONED = "not stated"


def as_model(name: str, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], Caller]:
    """Return an entry of the config's `models`, from a model's own keywords."""
    keys = {key: value for key, value in keywords.items() if value is not None}
    if not (kind := kind_of(keys)):
        raise InputError(f"The system '{name}' needs `embed` or `compare`, as the others have.")
    function = keys[kind] if callable(keys[kind]) else None
    if function and "python" in keys:
        raise InputError(f'`python` takes the function by its place: {kind}="vendor.py:{kind}".')
    if function:
        keys[kind] = f"__main__:{kind}"
    if "python" in keys:
        keys["python"] = str(keys["python"])
    if (folder := keys.pop("store", None)) is None:
        return {"version": UNVERSIONED} | keys, Caller(function)
    (store := user_path(str(folder)) / name / FOLDER).mkdir(0o700, parents=True, exist_ok=True)
    return keys, Caller(function, store, keeps_unlisted=True)


def model_keywords() -> set[str]:
    """Return the keywords that belong to a model, and not to its data set."""
    return {"store", *(key for schema in SCHEMAS.values() for key in schema["properties"])}
