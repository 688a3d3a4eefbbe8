"""From the columns of a study, the user's or measured, to numbers, labels and breakdowns."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from evenface.data.breakdown_settings import (
    BreakdownSettings,
    band_names,
    check_value_count,
    number_name,
    pair_numbers,
    plain_number,
)
from evenface.stats.breakdowns import Breakdown, by_pair_number, by_sides, categories, crossed
from evenface.util.groups import UNKNOWN
from evenface.util.names import BOTH, BY_ROLE, OF_THE_TWO


def numbers(column: pd.Series) -> np.ndarray | None:
    """Return a column as numbers, with NaN for what is missing, or None if it holds words."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)
    codes, texts = pd.factorize(column.fillna(""))
    values = [plain_number(text) for text in texts]
    return None if None in values else np.array(values, float)[codes]


def typed(column: pd.Series) -> pd.Series:
    """Return a column as `numbers` if it holds no words, and else as it is."""
    values = numbers(column)
    return column if values is None else pd.Series(values)


def banded(values: np.ndarray, edges: Sequence[float]) -> pd.Categorical:
    """Return each number's band, in rising categories. A band holds its lower edge."""
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
    named, names = pd.factorize(pd.Index(band_names(edges)))  # close edges may print alike
    return pd.Categorical.from_codes(np.r_[named, -1][codes], names)


def labels(column: pd.Series, name: str, breakdown_settings: BreakdownSettings) -> pd.Categorical:
    """Return each row's value as the results name it. Numbers that are compared rise."""
    if breakdown_settings.takes_numbers(name):
        values = numbers(column)
        assert values is not None  # checked as the data set was read
        if name in breakdown_settings.bins:
            return banded(values, breakdown_settings.bins[name])
        codes, distinct = pd.factorize(values, sort=True)
        return pd.Categorical.from_codes(codes, [*map(number_name, distinct.tolist())])
    codes, texts = pd.factorize(column.fillna(""))
    first = {"": None, UNKNOWN: None}  # words that differ only in case take the first spelling
    spelt = pd.Series([first.setdefault(text.casefold(), text) for text in texts], dtype="str")
    return categories(spelt)[codes]


def of_the_two(
    column: pd.Series, name: str, breakdown_settings: BreakdownSettings, rows: np.ndarray | slice
) -> Breakdown:
    """Return the breakdown of the faces at `rows` by a column's `difference` or `mean`."""
    values, side = numbers(column), breakdown_settings.sides[name]
    assert values is not None  # checked as the data set was read
    if edges := breakdown_settings.bins.get(name):
        return by_pair_number(values[rows], side, edges, band_names(edges))
    each = pair_numbers(name, side, np.unique(values).tolist())
    between = [(low + high) / 2 for low, high in pairwise(each)]
    return by_pair_number(values[rows], side, between, [*map(number_name, each)])


def breakdown(
    attribute: str,
    columns: Mapping[str, pd.Series],
    labels_of: Callable[[str], pd.Categorical],
    breakdown_settings: BreakdownSettings,
    rows: np.ndarray,
    probe: np.ndarray | None,
) -> Breakdown:
    """Return the breakdown of the faces at `rows` by one entry of `report_by`."""
    sides = breakdown_settings.sides
    if any(sides.get(name) in OF_THE_TWO for name in columns):
        parts = [
            of_the_two(column, name, breakdown_settings, rows)
            if sides.get(name) in OF_THE_TWO
            else breakdown(name, {name: column}, labels_of, breakdown_settings, rows, probe)
            for name, column in columns.items()
        ]
        check_value_count(attribute, math.prod(len(part.names) - 2 for part in parts))
        return crossed(parts)
    every = pd.DataFrame({name: labels_of(name) for name in columns})
    values = [" ".join(row) for row in every.dropna().drop_duplicates().itertuples(index=False)]
    check_value_count(attribute, len(values))
    sided = [(every[name].array[rows], sides.get(name, BOTH)) for name in every]
    # A value keeps its row though all its photos failed, unless only one role's values count.
    roles = any(side in BY_ROLE for _, side in sided)
    result = by_sides(sided, probe, () if roles else values)
    check_value_count(attribute, len(result.names) - 2)
    return result
