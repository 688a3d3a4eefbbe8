"""The values by which `report_by` and `bins` break a study down."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from evenface import groups
from evenface.datasets.labels import GroupNames, breakdown_columns, examples
from evenface.datasets.records import Dataset
from evenface.datasets.sheets import column_key
from evenface.datasets.values import MISSING, THOUSANDS, as_number
from evenface.errors import InputError

MOST_VALUES = 250


def breakdowns(dataset: Dataset, settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return, for each entry of `report_by`, the value of each photo.

    A table of scores has no photos: the first sides of all its pairs stand in, then the second.
    """
    columns = {name: _column(dataset, name) for name in breakdown_columns(settings)}
    for typed, edges in settings.get("bins", {}).items():
        if (name := column_key(typed)) not in columns:
            raise InputError(f"`bins` names '{typed}', which `report_by` does not. Add it there.")
        columns[name] = _banded(name, columns[name], sorted(edges))
    found = {}
    for entry in settings.get("report_by", ()):
        names = [column_key(name) for name in ([entry] if isinstance(entry, str) else entry)]
        attribute, rows = ", ".join(names), list(zip(*map(columns.__getitem__, names), strict=True))
        spellings = GroupNames()
        values = {row: spellings.of(row, f"report_by '{attribute}'") for row in dict.fromkeys(rows)}
        if (count := len(set(values.values()))) > MOST_VALUES:
            raise InputError(
                f"report_by: '{attribute}' has {count:,} values, and the limit is {MOST_VALUES}. "
                "Cut numbers into bands with `bins`, such as {age: [30, 50]}."
            )
        if attribute != "group":
            found[attribute] = [values[row] for row in rows]
    return found


def missing_value_notes(dataset: Dataset, settings: Mapping[str, Any]) -> list[str]:
    """Warn of words for a missing value in the columns that make groups or breakdowns."""
    binned = {*map(column_key, settings.get("bins", ()))}
    columns = {
        f"Values of '{name}'": set(_column(dataset, name))
        for name in breakdown_columns(settings)
        if name != "group" and name not in binned
    }
    columns["Groups"] = set(_column(dataset, "group"))
    joined = len(settings.get("group_by", ())) > 1
    notes = []
    for what, values in columns.items():
        if found := [
            value
            for value in values - {""}
            if MISSING & {*(value.casefold().split() if joined else ()), value.casefold()}
        ]:
            notes.append(
                f"{what} that look like a missing value: {examples(found, 6)}. They are compared "
                f"as groups. If they mean '{groups.UNKNOWN}', leave those cells empty."
            )
    return notes


def _column(dataset: Dataset, name: str) -> list[str]:
    if dataset.photos:
        return [photo.group if name == "group" else photo.columns[name] for photo in dataset.photos]
    if name != "group":
        return dataset.pair_columns[f"{name}_a"] + dataset.pair_columns[f"{name}_b"]
    sides = [getattr(pair, side) for side in ("group_a", "group_b") for pair in dataset.pairs or ()]
    return ["" if group == groups.MIXED else group for group in sides]


def _banded(name: str, texts: Sequence[str], edges: Sequence[float]) -> list[str]:
    """Return each number's band. A band holds its lower edge, and not its upper."""
    inner = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    bands = [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} and over"]
    band_of = {}
    for text in dict.fromkeys(texts):
        if text.casefold() in (*MISSING, groups.UNKNOWN):
            band_of[text] = ""
        elif math.isfinite(number := as_number(text)) and not THOUSANDS.fullmatch(text):
            band_of[text] = bands[bisect_right(edges, number)]
        else:
            raise InputError(
                f"bins: '{text}' in the column '{name}' is not a plain number. Write one, such as "
                "34.5, or leave the cell empty."
            )
    return [band_of[text] for text in texts]
