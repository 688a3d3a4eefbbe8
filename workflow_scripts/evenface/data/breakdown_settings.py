"""The columns by which a study is broken down, and what `report_by`, `bins` and `sides` ask."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from evenface.data.columns import Column
from evenface.data.dates import dates_of, in_years, is_date
from evenface.data.labels import GroupNames
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import column_key
from evenface.data.values import MISSING, THOUSANDS, as_number
from evenface.errors import InputError, suggest
from evenface.stats.pair_number import pair_number
from evenface.util import groups
from evenface.util.names import (
    BOTH,
    BY_ROLE,
    CONDITIONS,
    FOR_NUMBERS,
    HIGHEST,
    LOWEST,
    OF_THE_TWO,
)

MOST_VALUES = 250
FIRST_YEAR, LAST_YEAR = 1820, 2200
BEARD_AREA, NORM = "beard_area", "norm"
WORSE = {"yaw": HIGHEST, "roll": HIGHEST, "eye_distance": LOWEST, "sharpness": LOWEST}
"""The bad end of each measured condition that has only one."""


@dataclass(frozen=True)
class BreakdownSettings:
    """The config's keys of these names, with each column's name as tables are read."""

    report_by: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of each entry, by the entry's name in the results."""
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    sides: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: DatasetSettings) -> Self:
        """Pick the keys from a data set's config."""
        return cls(
            {name: columns for name, columns in settings.breakdowns.items() if name != "group"},
            {column_key(name): sorted(edges) for name, edges in settings.bins.items()},
            {column_key(name): side for name, side in settings.sides.items()},
        )

    def takes_numbers(self, name: str) -> bool:
        """Tell whether `bins` or `sides` needs a column to hold numbers."""
        return name in self.bins or self.sides.get(name) in FOR_NUMBERS

    def sides_of(self, attribute: str) -> str:
        """Return the side of each column of an entry, joined as the entry's name joins them."""
        return ", ".join(self.sides.get(name, BOTH) for name in self.report_by.get(attribute, [""]))


def check_columns(dataset: Dataset, settings: DatasetSettings, gives: str) -> None:
    """Refuse a column that the data set neither brings nor has measured, and a side it lacks."""
    present, asked = _column_names(dataset), BreakdownSettings.of(settings)
    measured = CONDITIONS if gives == "photos" else ()
    for name, key in settings.named_columns.items():
        known = [*present, *measured]
        if key == "discard_by" and gives != "scores":
            known.append(NORM)
        if name not in (*known, BEARD_AREA):
            raise InputError(f"{key}: this data set has no column '{name}'. {suggest(name, known)}")
        if key == "report_by" and name in measured and name not in (*present, *asked.bins):
            raise InputError(
                f"report_by: '{name}' is a measured number. Cut it into bands with `bins`, such as "
                "{yaw: [15, 45]}; conditions.csv shows its range."
            )
    if taken := {"group", groups.ALL} & {*map(column_key, settings.explain_by)}:
        raise InputError(
            f"explain_by: '{min(taken)}' cannot be a condition. The gap is between groups, and the "
            f"results call the conditions together '{groups.ALL}'."
        )
    for name, side in asked.sides.items():
        if side in BY_ROLE and dataset.pairs is None and not settings.roles:
            raise InputError(
                f"sides: '{name}' cannot be the {side} photo's, as these pairs have no order. "
                "Add `roles`."
            )


def check_beard_areas(dataset: Dataset, settings: DatasetSettings, studied: bool) -> None:
    """Refuse beard areas that are no column of the user's, unless a beard study finds them."""
    key, asked = settings.named_columns.get(BEARD_AREA), BreakdownSettings.of(settings)
    if not key or BEARD_AREA in _column_names(dataset):
        return
    if not studied:
        raise InputError(
            f"{key}: this data set has no column '{BEARD_AREA}'. Add one, or add a study of this "
            "data set under `facial_hair.studies`."
        )
    if asked.takes_numbers(BEARD_AREA):
        raise InputError(f"`bins` and the sides {', '.join(FOR_NUMBERS)} are not for beard areas.")


def user_columns(dataset: Dataset, settings: DatasetSettings) -> dict[str, Column[str]]:
    """Return each of the user's columns that the config names, as text, once it is checked.

    A date that serves as a number is written in years. A table of scores has no photos: the first
    sides of all its pairs stand in, then the second.
    """
    present, asked = _column_names(dataset), BreakdownSettings.of(settings)
    columns = {name: _column(dataset, name) for name in settings.named_columns if name in present}
    for name in filter(asked.takes_numbers, columns):
        number_of = _numbers(name, columns[name], "bins" if name in asked.bins else "sides")
        written = {t: repr(number_of[t]) if plain_number(t) is None else t for t in number_of}
        columns[name] = columns[name].map(written.__getitem__)
        if asked.sides.get(name) in OF_THE_TWO and name not in asked.bins:
            pair_numbers(name, asked.sides[name], number_of.values())
    breakdowns(dataset, settings)
    return columns


def breakdowns(dataset: Dataset, settings: DatasetSettings) -> dict[str, Column[str]]:
    """Return each photo's value for each entry of `report_by` that has the user's columns alone."""
    present, asked = _column_names(dataset), BreakdownSettings.of(settings)
    columns = {
        name: _column(dataset, name) for name in settings.breakdown_columns if name in present
    }
    for key, by_column in ("bins", asked.bins), ("sides", asked.sides):
        if unused := sorted(by_column.keys() - settings.named_columns.keys()):
            raise InputError(
                f"`{key}` names '{unused[0]}', which `report_by` does not. Add it there, or to "
                "`explain_by`."
            )
    for name, edges in asked.bins.items():
        if name in columns:
            columns[name] = _banded(name, columns[name], edges)
    by_attribute = {}
    for attribute, names in asked.report_by.items():
        if not (brought := [columns[name] for name in names if name in present]):
            continue
        rows, spellings = Column.zipped(*brought), GroupNames()
        values = {row: spellings.of(row, f"report_by '{attribute}'") for row in rows.distinct}
        check_value_count(attribute, len(set(values.values())))
        if columns.keys() >= set(names):
            by_attribute[attribute] = rows.map(values.__getitem__)
    return by_attribute


def check_value_count(attribute: str, count: int) -> None:
    """Refuse an entry of `report_by` that has more values than a reader could take in."""
    if count > MOST_VALUES:
        raise InputError(
            f"report_by: '{attribute}' has {count:,} values, and the limit is {MOST_VALUES}. "
            "Cut numbers into bands with `bins`, such as {age: [30, 50]}."
        )


def pair_numbers(name: str, side: str, numbers: Iterable[float]) -> list[float]:
    """Return each `difference` or `mean` that two of a column's numbers have, in rising order."""
    distinct = np.array([*{number for number in numbers if not math.isnan(number)}])
    check_value_count(name, len(distinct))
    of_pairs = np.unique(pair_number(side, distinct[:, None], distinct))
    check_value_count(name, len(of_pairs))
    return of_pairs.tolist()


def number_name(number: float) -> str:
    """Return a number as the results name it, where it is a value of its own."""
    return repr(number).removesuffix(".0")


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


def _column_names(dataset: Dataset) -> list[str]:
    """Return the names of the columns that the data set brings."""
    if dataset.attempts:
        return ["group", *dataset.attempts.columns]
    sided = dict.fromkeys(name[:-2] for name in dataset.pair_columns)
    return ["group", *(dataset.photos[0].columns if dataset.photos else sided)]


def _column(dataset: Dataset, name: str) -> Column[str]:
    if dataset.attempts:
        return dataset.attempts.group if name == "group" else dataset.attempts.columns[name]
    if photos := dataset.photos:
        return Column.of(
            photo.group if name == "group" else photo.columns[name] for photo in photos
        )
    if name != "group":
        return dataset.pair_columns[f"{name}_a"] + dataset.pair_columns[f"{name}_b"]
    assert dataset.pairs is not None
    return dataset.pairs.groups.map(lambda group: "" if group == groups.MIXED else group)


def _banded(name: str, texts: Column[str], edges: Sequence[float]) -> Column[str]:
    bands = band_names(edges)
    band_of = {
        text: "" if math.isnan(number) else bands[bisect_right(edges, number)]
        for text, number in _numbers(name, texts, "bins").items()
    }
    return texts.map(band_of.__getitem__)


def check_number_or_date(key: str, name: str, text: str) -> None:
    """Refuse a cell of the column `name`, of which `key` needs a number."""
    if plain_number(text) is None and not is_date(text):
        raise InputError(
            f"{key}: '{text}' in the column '{name}' is not a plain number or a date. Write "
            "one, such as 34.5 or 2024-05-17, or leave the cell empty."
        )


def _numbers(name: str, texts: Column[str], key: str) -> dict[str, float]:
    """Return the number in each cell. A column of dates gives years."""
    read = {text: plain_number(text) for text in texts.distinct}
    numbers = {text: number for text, number in read.items() if number is not None}
    others = [text for text in read if text not in numbers]
    for text in others:
        check_number_or_date(key, name, text)
    for text, number in numbers.items() if others else ():
        if not (math.isnan(number) or FIRST_YEAR <= number <= LAST_YEAR):
            raise InputError(
                f"{key}: the column '{name}' holds dates, such as '{others[0]}', and the number "
                f"'{text}', which is no year. Write all as dates, or all as numbers."
            )
    return numbers | {text: in_years(day) for text, day in dates_of(others, name).items()}
