"""From the columns of a study, the user's or measured, to numbers, labels and breakdowns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from evenface.core.breakdowns import Breakdown, by_sides, categories
from evenface.datasets.breakdowns import (
    BOTH,
    BY_ROLE,
    BY_SIZE,
    Sorting,
    band_names,
    check_value_count,
    plain_number,
)
from evenface.groups import UNKNOWN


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


def labels(column: pd.Series, name: str, sorting: Sorting) -> pd.Categorical:
    """Return each row's value as the results name it. Numbers that are compared rise."""
    if name in sorting.bins or sorting.sides.get(name) in BY_SIZE:
        values = numbers(column)
        assert values is not None  # checked as the data set was read
        if name in sorting.bins:
            return banded(values, sorting.bins[name])
        codes, found = pd.factorize(values, sort=True)
        return pd.Categorical.from_codes(
            codes, [repr(one).removesuffix(".0") for one in found.tolist()]
        )
    codes, texts = pd.factorize(column.fillna(""))
    first = {"": None, UNKNOWN: None}  # words that differ only in case take the first spelling
    spelt = pd.Series([first.setdefault(text.casefold(), text) for text in texts], dtype="str")
    return categories(spelt)[codes]


def breakdown(
    attribute: str,
    columns: Mapping[str, pd.Series],
    sorting: Sorting,
    rows: np.ndarray,
    probe: np.ndarray | None,
) -> Breakdown:
    """Return the breakdown of the faces at `rows` by one entry of `report_by`."""
    every = pd.DataFrame({name: labels(own, name, sorting) for name, own in columns.items()})
    values = [" ".join(row) for row in every.dropna().drop_duplicates().itertuples(index=False)]
    check_value_count(attribute, len(values))
    sided = [(every[name].array[rows], sorting.sides.get(name, BOTH)) for name in every]
    # A value keeps its row though all its photos failed, unless only one role's values count.
    roles = any(side in BY_ROLE for _, side in sided)
    found = by_sides(sided, probe, () if roles else values)
    check_value_count(attribute, len(found.names) - 2)
    return found
