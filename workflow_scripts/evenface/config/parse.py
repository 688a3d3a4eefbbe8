"""From config files to values of the types that the schema asks for.

YAML's own guesses are not used: it reads `1e-4` as text, and the name `No` as false.
"""

import copy
import math
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from evenface.errors import InputError, suggest

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
EXPECTED = {
    "object": "keys and values",
    "array": "a list",
    "string": "one value",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number, such as 0.001",
}


class _TextLoader(yaml.BaseLoader):
    """Loads every scalar as text, and refuses what YAML would misread in silence."""

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for (_, value), (key, its_value) in pairwise(node.value):
            if _split_at_comma(value, key) and its_value.value == "":
                raise _decimal_comma(value, key)
        for key, value in node.value:
            if str(key.value) in seen:
                raise _at(key, f"the key '{key.value}' is given twice. Remove or rename one.")
            seen.add(str(key.value))
            if isinstance(value, yaml.SequenceNode):
                _check_commas(key.value, value.value)
        mapping = super().construct_mapping(node, deep)
        for key, value in node.value:
            if isinstance(value, yaml.MappingNode) and key.value == "gate":
                _check_filled(value)
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            mapping = base | mapping
        return mapping


def _at(node: Any, problem: str) -> InputError:
    return InputError(f"{node.start_mark.name}, line {node.start_mark.line + 1}: {problem}")


def _check_filled(gate: Any) -> None:
    for key, value in gate.value:
        if value.value == "":
            raise _at(
                key,
                f"the gate's `{key.value}` is empty, so nothing would check it. Give it a value, "
                "or remove it. To lift a limit of an earlier config file, write `null`.",
            )


def _split_at_comma(left: Any, right: Any) -> bool:
    """Say whether two values were typed as one number with a decimal comma would be."""
    return (
        all(isinstance(node, yaml.ScalarNode) and not node.style for node in (left, right))
        and right.start_mark.index == left.end_mark.index + 1
        and bool(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?%?", f"{left.value},{right.value}"))
    )


def _check_commas(key: Any, items: list[Any]) -> None:
    """Refuse `[0,35]`. Whole numbers that rise, as in `bins: {age: [30,50]}`, need no spaces."""
    neighbours = list(pairwise(items))
    split = [(left, right) for left, right in neighbours if _split_at_comma(left, right)]
    spaced = any(right.start_mark.index > left.end_mark.index + 1 for left, right in neighbours)
    for left, right in split:
        whole, rest = int(left.value), right.value
        rising = rest.isdigit() and whole < int(rest) and rest == str(int(rest))
        if spaced or not rising or (len(items) % 2 == 0 and (whole == 0 or key == "thresholds")):
            raise _decimal_comma(left, right)


def _decimal_comma(left: Any, right: Any) -> InputError:
    return _at(
        left,
        f"{left.value},{right.value} would be read as two values. If that is a decimal comma, "
        f"write {left.value}.{right.value}. If two are meant, put a space after the comma.",
    )


def read_yaml(file: Path) -> Any:
    """Return the content of a config file, with every scalar as text."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            return yaml.load(stream, _TextLoader)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"The config {file} cannot be read: {error}") from error
    except yaml.YAMLError as error:
        advice = ""
        if "\N{NO-BREAK SPACE}".encode() in file.read_bytes():
            advice = "\nIt holds no-break spaces, as text copied from a web page does: retype them."
        raise InputError(f"The config {file} cannot be read: {error}{advice}") from error


def merge(base: Any, override: Any) -> Any:
    """Return `base` with `override` laid over it, mapping by mapping. A null removes a value."""
    if not (isinstance(base, Mapping) and isinstance(override, Mapping)):
        return override
    merged = {**base, **{key: merge(base.get(key), value) for key, value in override.items()}}
    return {k: value for k, value in merged.items() if value is not None or base.get(k) is None}


def validated(given: Any, rules: Mapping[str, Any], place: str = "") -> dict[str, Any]:
    """Return the values in the schema's types, with its defaults, or raise `InputError`."""
    values: dict[str, Any] = typed(given, rules, place)
    error = jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(rules).iter_errors(values)
    )
    if error is not None:
        where = ".".join(key for key in (place, *error.path) if key and isinstance(key, str))
        raise InputError(f"Config: {where + ': ' if where else ''}{error.message}.")
    return values


def typed(value: Any, schema: Mapping[str, Any], where: str = "") -> Any:
    """Return `value` in the schema's types, with its defaults; refuse unknown keys."""
    kind = schema.get("type")
    if kind == ["string", "object"]:
        kind = "object" if isinstance(value, Mapping) else "string"
    elif isinstance(kind, list):  # one value or a list of them, or one that may be left unset
        other = next(k for k in kind if k != "array")
        listed = isinstance(value, list) or (other == "object" and isinstance(value, str))
        kind = "array" if listed else other
    if kind == "object" and isinstance(value, Mapping | None):
        return _mapping(value or {}, schema, where)
    if kind == "array" and not isinstance(value, Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return [typed(item, schema.get("items", {}), where) for item in items]
    if kind is None:
        return value
    if isinstance(value, str | int | float):
        try:
            return _scalar(str(value).strip(), kind, schema.get("enum"), where)
        except InputError:
            raise
        except (KeyError, ValueError):
            pass
    raise InputError(f"Config: {where or 'the file'} must hold {EXPECTED[kind]}, not {value!r}.")


def _mapping(value: Mapping[Any, Any], schema: Mapping[str, Any], where: str) -> dict[str, Any]:
    known = schema.get("properties", {})
    other = schema.get("additionalProperties", {})
    result = {}
    for key, item in value.items():
        place = f"{where}.{key}".lstrip(".")
        if key not in known and other is False:
            advice = suggest(str(key), known) if known else "It takes none."
            raise InputError(f"Config: {place} is not a known key. {advice}")
        if item is not None or key not in known:
            result[str(key)] = typed(item, known.get(key, other), place)
    for key, part in known.items():
        if key not in result and "default" in part:
            default = copy.deepcopy(part["default"])
            result[key] = _mapping(default, part, where) if isinstance(default, dict) else default
    return result


def _scalar(text: str, kind: str, choices: list[Any] | None, where: str) -> Any:
    if kind == "boolean":
        return BOOLEANS[text.casefold()]
    if kind == "string":
        if choices is None or text in choices:
            return text
        if text.casefold() in choices:
            return text.casefold()
        raise InputError(f"Config: {where} cannot be '{text}'. {suggest(text, choices)}")
    number = float(text)
    if kind == "number" and math.isfinite(number):
        return number
    if kind == "integer" and number.is_integer():
        return int(number)
    raise ValueError(text)
