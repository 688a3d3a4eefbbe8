"""The columns by which a study is broken down, and what `report_by`, `bins` and `sides` ask."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from evenface import groups
from evenface.core.names import CONDITIONS
from evenface.datasets.labels import GroupNames, breakdown_columns, examples, named_columns
from evenface.datasets.records import Dataset
from evenface.datasets.sheets import column_key
from evenface.datasets.values import MISSING, THOUSANDS, as_number
from evenface.errors import InputError, suggest
from evenface.notes import QUOTED, quoting

MOST_VALUES = 250
BOTH, PROBE, ENROLMENT, HIGHEST, LOWEST = "both", "probe", "enrolment", "highest", "lowest"
BY_ROLE, BY_SIZE = (PROBE, ENROLMENT), (HIGHEST, LOWEST)
BEARD_AREA, NORM = "beard_area", "norm"
WORSE = {"yaw": HIGHEST, "roll": HIGHEST, "eye_distance": LOWEST, "sharpness": LOWEST}
"""The bad end of each measured condition that has only one."""


@dataclass(frozen=True)
class Sorting:
    """The config's keys of these names, with each column's name as tables are read."""

    report_by: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of each entry, by the entry's name in the results."""
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    sides: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Pick the keys from a data set's config."""
        entries = ([e] if isinstance(e, str) else e for e in settings.get("report_by", ()))
        columns = ([*map(column_key, entry)] for entry in entries)
        return cls(
            {", ".join(names): names for names in columns if names != ["group"]},
            {column_key(name): sorted(edges) for name, edges in settings.get("bins", {}).items()},
            {column_key(name): side for name, side in settings.get("sides", {}).items()},
        )

    def sides_of(self, attribute: str) -> str:
        """Return the side of each column of an entry, joined as the entry's name joins them."""
        return ", ".join(self.sides.get(name, BOTH) for name in self.report_by.get(attribute, [""]))


def check_columns(dataset: Dataset, settings: Mapping[str, Any], gives: str) -> None:
    """Refuse a column that the data set neither brings nor has measured, and a side it lacks."""
    own, sorting, named = _own(dataset), Sorting.of(settings), named_columns(settings)
    measured = CONDITIONS if gives == "photos" else ()
    for name, key in named.items():
        known = [*own, *measured, *[NORM] * (key == "discard_by" and gives != "scores")]
        if name not in (*known, BEARD_AREA):
            raise InputError(f"{key}: this data set has no column '{name}'. {suggest(name, known)}")
        if key == "report_by" and name in measured and name not in (*own, *sorting.bins):
            raise InputError(
                f"report_by: '{name}' is a measured number. Cut it into bands with `bins`, such as "
                "{yaw: [15, 45]}; conditions.csv shows its range."
            )
    if taken := {"group", groups.ALL} & {*map(column_key, settings.get("explain_by", ()))}:
        raise InputError(
            f"explain_by: '{min(taken)}' cannot be a condition. The gap is between groups, and the "
            f"results call the conditions together '{groups.ALL}'."
        )
    for name, side in sorting.sides.items():
        if side in BY_ROLE and dataset.pairs is None and "roles" not in settings:
            raise InputError(
                f"sides: '{name}' cannot be the {side} photo's, as these pairs have no order. "
                "Add `roles`."
            )


def check_beard_areas(dataset: Dataset, settings: Mapping[str, Any], studied: bool) -> None:
    """Refuse beard areas that are no column of the user's, unless a beard study finds them."""
    key, sorting = named_columns(settings).get(BEARD_AREA), Sorting.of(settings)
    if not key or BEARD_AREA in _own(dataset):
        return
    if not studied:
        raise InputError(
            f"{key}: this data set has no column '{BEARD_AREA}'. Add one, or add a study of this "
            "data set under `facial_hair.studies`."
        )
    if BEARD_AREA in sorting.bins or sorting.sides.get(BEARD_AREA) in BY_SIZE:
        raise InputError("`bins`, `highest` and `lowest` are for numbers, not for beard areas.")


def own_columns(dataset: Dataset, settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return each of the user's columns that the config names, as text, once it is checked.

    A table of scores has no photos: the first sides of all its pairs stand in, then the second.
    """
    own, sorting = _own(dataset), Sorting.of(settings)
    columns = {name: _column(dataset, name) for name in named_columns(settings) if name in own}
    for name, texts in columns.items():
        if name in sorting.bins or sorting.sides.get(name) in BY_SIZE:
            _numbers(name, texts, "bins" if name in sorting.bins else "sides")
    breakdowns(dataset, settings)
    return columns


def breakdowns(dataset: Dataset, settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return each photo's value for each entry of `report_by` that has the user's columns alone."""
    own, sorting = _own(dataset), Sorting.of(settings)
    columns = {name: _column(dataset, name) for name in breakdown_columns(settings) if name in own}
    for key in ("bins", "sides"):
        if unused := sorted(getattr(sorting, key).keys() - named_columns(settings).keys()):
            raise InputError(
                f"`{key}` names '{unused[0]}', which `report_by` does not. Add it there, or to "
                "`explain_by`."
            )
    for name, edges in sorting.bins.items():
        if name in columns:
            columns[name] = _banded(name, columns[name], edges)
    found = {}
    for attribute, names in sorting.report_by.items():
        rows = list(zip(*(columns[name] for name in names if name in own), strict=True))
        spellings = GroupNames()
        values = {row: spellings.of(row, f"report_by '{attribute}'") for row in dict.fromkeys(rows)}
        check_value_count(attribute, len(set(values.values())))
        if columns.keys() >= set(names):
            found[attribute] = [values[row] for row in rows]
    return found


def check_value_count(attribute: str, count: int) -> None:
    """Refuse an entry of `report_by` that has more values than a reader could take in."""
    if count > MOST_VALUES:
        raise InputError(
            f"report_by: '{attribute}' has {count:,} values, and the limit is {MOST_VALUES}. "
            "Cut numbers into bands with `bins`, such as {age: [30, 50]}."
        )


def band_names(edges: Sequence[float]) -> list[str]:
    """Return the names of the bands between rising edges. A band holds its lower edge."""
    inner = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    return [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} and over"]


def plain_number(text: str) -> float | None:
    """Return a cell's number, NaN if it says that the value is missing, or None for other text."""
    if text.casefold() in (*MISSING, groups.UNKNOWN):
        return math.nan
    number = as_number(text)
    return number if math.isfinite(number) and not THOUSANDS.fullmatch(text) else None


def mixed_column_notes(dataset: Dataset, settings: Mapping[str, Any]) -> list[str]:
    """Warn where a few words, or marks for thousands or signs, make categories of numbers."""
    notes, own = [], _own(dataset)
    for key in ("explain_by", "discard_by"):
        for name in filter(own.__contains__, map(column_key, settings.get(key, ()))):
            values = set(_column(dataset, name))
            words = [text for text in values if plain_number(text) is None]
            marked = sum(bool(re.fullmatch(r"[-+(]?\d[\d.,' ]*[-)]?", text)) for text in words)
            if words and len(values) - len(words) + marked > len(values) / 2 + 1:
                note = (
                    f"Values of '{name}' that are not plain numbers: {QUOTED}. So each value is "
                    "taken as a category. For numbers, correct or empty those cells."
                )
                notes.append(quoting(note, examples(words)))
    return list(dict.fromkeys(notes))


def missing_value_notes(dataset: Dataset, settings: Mapping[str, Any]) -> list[str]:
    """Warn of words for a missing value in the columns that make groups or breakdowns."""
    binned = {*map(column_key, settings.get("bins", ()))}
    columns = {
        f"Values of '{name}'": set(_column(dataset, name))
        for name in breakdown_columns(settings)
        if name != "group" and name not in binned and name in _own(dataset)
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


def _own(dataset: Dataset) -> list[str]:
    """Return the names of the columns that the data set brings."""
    sided = dict.fromkeys(name[:-2] for name in dataset.pair_columns)
    return ["group", *(dataset.photos[0].columns if dataset.photos else sided)]


def _column(dataset: Dataset, name: str) -> list[str]:
    if dataset.photos:
        return [photo.group if name == "group" else photo.columns[name] for photo in dataset.photos]
    if name != "group":
        return dataset.pair_columns[f"{name}_a"] + dataset.pair_columns[f"{name}_b"]
    sides = [getattr(pair, side) for side in ("group_a", "group_b") for pair in dataset.pairs or ()]
    return ["" if group == groups.MIXED else group for group in sides]


def _banded(name: str, texts: Sequence[str], edges: Sequence[float]) -> list[str]:
    bands = band_names(edges)
    band_of = {
        text: "" if math.isnan(number) else bands[bisect_right(edges, number)]
        for text, number in _numbers(name, texts, "bins").items()
    }
    return [band_of[text] for text in texts]


def _numbers(name: str, texts: Sequence[str], key: str) -> dict[str, float]:
    found = {}
    for text in dict.fromkeys(texts):
        if (number := plain_number(text)) is None:
            raise InputError(
                f"{key}: '{text}' in the column '{name}' is not a plain number. Write one, such as "
                "34.5, or leave the cell empty."
            )
        found[text] = number
    return found
