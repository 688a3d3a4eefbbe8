"""Breakdowns: ways to sort pairs into cells, each of which gets error rates of its own.

A cell is one row of a results table, such as a demographic group or a band of ages.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd

from evenface.stats.pair_number import pair_number
from evenface.util.groups import MIXED, NOT_IN_GAPS, UNKNOWN
from evenface.util.names import BOTH, BY_ROLE, HIGHEST, LOWEST, PROBE

GROUP = "group"
"""The name of the breakdown by the study's groups."""

_DIFFER = -2
"""Stands for the value of a pair whose photos differ, as -1 does for one that is not known."""


@dataclass(frozen=True)
class Breakdown:
    """The names of some cells, and a function that says in which one a pair lies.

    `cells(a, b)` takes the photo rows of the pairs' two sides. It returns each pair's position in
    `names`, or -1 if the pair lies in no cell.
    """

    names: list
    cells: Callable[[np.ndarray, np.ndarray], np.ndarray]
    kinds: np.ndarray | None = None
    """A number for each photo, shared by photos that fall into the same cells with any partner."""
    of_groups: bool = False
    """Whether it is the breakdown by group for a subset of the pairs. Its overall rates are then
    those of that subset."""


def by_value(values: pd.Series, also: Iterable[str] = ()) -> Breakdown:
    """A pair counts under a value that both photos have, and else under `mixed` or `unknown`."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    names = [*sorted({*distinct, *also} - {*NOT_IN_GAPS}, key=_in_order), MIXED, UNKNOWN]
    table = np.full((len(names), len(names)), names.index(MIXED), np.int16)
    np.fill_diagonal(table, range(len(names)))
    table[-1] = table[:, -1] = names.index(UNKNOWN)
    return by_table(names, table, pd.Index(names).get_indexer(distinct)[codes])


def by_sides(
    columns: Sequence[tuple[pd.Categorical, str]],
    probe: np.ndarray | None = None,
    also: Iterable[str] = (),
) -> Breakdown:
    """A pair counts under the values that it takes in all the columns, joined by spaces.

    Args:
        columns: each photo's value, and the side that gives a pair its value. Categories rise. With
            `both`, photos that differ make the pair `mixed`. A missing value makes it `unknown`.
        probe: which photos are probes. `probe` and `enrolment` need it.
        also: values that get a cell even if no pair can have them.
    """
    parts = [values.codes for values, _ in columns]
    if by_role := any(side in BY_ROLE for _, side in columns):
        assert probe is not None
        parts.append(probe)
    kind = pd.DataFrame(dict(enumerate(parts))).groupby([*range(len(parts))]).ngroup().to_numpy()
    example = np.empty(kind.max(initial=-1) + 1, np.intp)
    example[kind] = np.arange(len(kind))  # any photo of a kind will do
    taken = []
    for values, side in columns:
        side_a, side_b = np.meshgrid(*[values.codes[example].astype(int)] * 2, indexing="ij")
        if side in BY_ROLE:
            taken.append(np.where(parts[-1][example, None] == (side == PROBE), side_a, side_b))
        else:
            low, high = np.minimum(side_a, side_b), np.maximum(side_a, side_b)
            choices = {BOTH: np.where(low == high, low, _DIFFER), HIGHEST: high, LOWEST: low}
            taken.append(np.where(low < 0, -1, choices[side]))
    if by_role:  # two photos of one role never meet
        taken[0][parts[-1][example, None] == parts[-1][example]] = -1
    combinations, table = np.unique(
        np.reshape(taken, (len(columns), -1)), axis=1, return_inverse=True
    )

    def name(codes: np.ndarray) -> str:
        if (codes < 0).any():
            return UNKNOWN if -1 in codes else MIXED
        return " ".join(
            column.categories[code] for (column, _), code in zip(columns, codes, strict=True)
        )

    labels = [name(codes) for codes in combinations.T]
    names = [*sorted({*labels, *also} - {*NOT_IN_GAPS}, key=_in_order), MIXED, UNKNOWN]
    cells = pd.Index(names).get_indexer(labels)[table].reshape(len(example), len(example))
    return by_table(names, cells, kind)


def by_pair_number(
    values: np.ndarray, side: str, edges: Sequence[float], bands: Sequence[str]
) -> Breakdown:
    """A pair counts under the band that holds the `difference` or `mean` of its photos' numbers.

    A band holds its lower edge. A number that is NaN makes the pair `unknown`.
    """
    cell_of_band, names = pd.factorize(pd.Index([*bands, MIXED, UNKNOWN]))  # edges may print alike

    def cells(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        number = pair_number(side, values[a], values[b])
        return cell_of_band[np.where(np.isnan(number), -1, np.searchsorted(edges, number, "right"))]

    return Breakdown(list(names), cells, pd.factorize(values, use_na_sentinel=False)[0])


def crossed(parts: Sequence[Breakdown]) -> Breakdown:
    """A cell for each combination of the parts' cells, named as by `by_sides`."""
    combinations = list(product(*(part.names for part in parts)))
    labels = [
        UNKNOWN if UNKNOWN in names else MIXED if MIXED in names else " ".join(names)
        for names in combinations
    ]
    names = [*(name for name in dict.fromkeys(labels) if name not in NOT_IN_GAPS), MIXED, UNKNOWN]
    table = pd.Index(names).get_indexer(labels).reshape([len(part.names) for part in parts])
    kinds = np.unique(np.array([part.kinds for part in parts]), axis=1, return_inverse=True)[1]
    return Breakdown(names, lambda a, b: table[tuple(part.cells(a, b) for part in parts)], kinds)


def by_two_groups(groups: pd.Series) -> Breakdown:
    """A cell for each two known groups, in either order."""
    return by_two_values(categories(groups.where(~groups.isin(NOT_IN_GAPS))))


def by_two_values(values: pd.Categorical, probe: np.ndarray | None = None) -> Breakdown:
    """A cell for each two known values: in either order, or the enrolment's and the probe's."""
    known, size = list(values.categories), len(values.categories) + 1
    codes, places = values.codes.astype(int) % size, range(len(known))
    if probe is None:
        shift, sides = 0, list(combinations_with_replacement(places, 2))
    else:
        shift, sides, codes = size, list(product(places, places)), codes + size * probe
    table = np.full((size + shift, size + shift), -1, np.int16)
    for cell, (first, second) in enumerate(sides):
        table[first, second + shift] = table[second + shift, first] = cell
    return by_table([(known[first], known[second]) for first, second in sides], table, codes)


def within(outer: Breakdown, chosen: Sequence[str], inner: Breakdown) -> Breakdown:
    """Each of the chosen cells of `outer`, divided into the cells of `inner`."""
    assert outer.kinds is not None
    assert inner.kinds is not None
    place = np.r_[pd.Index(chosen).get_indexer(outer.names), -1]

    def cells(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        outer_cell, inner_cell = place[outer.cells(a, b)], inner.cells(a, b)
        return np.where(
            (outer_cell < 0) | (inner_cell < 0), -1, outer_cell * len(inner.names) + inner_cell
        )

    kinds = outer.kinds * (inner.kinds.max() + 1) + inner.kinds
    return Breakdown(list(product(chosen, inner.names)), cells, kinds)


def categories(labels: pd.Series) -> pd.Categorical:
    """Return labels as categories, in the order in which tables show them."""
    return pd.Categorical(labels, sorted(labels.dropna().unique(), key=_in_order))


def by_table(names: list, table: np.ndarray, codes: np.ndarray) -> Breakdown:
    """A pair's cell is the entry of a symmetric table at its two photos' codes."""
    offsets, flat = codes * len(table), table.ravel()
    return Breakdown(names, lambda a, b: flat[offsets[a] + codes[b]], codes)


def _in_order(name: str) -> tuple[bool, list[tuple[float, str]]]:
    """Sort text as text and numbers as numbers, with a band that is `under` a number first."""
    parts = re.findall(r"([0-9]+(?:\.[0-9]+)?)|([^0-9]+)", name)
    return not name.startswith("under "), [(float(n or "inf"), text or n) for n, text in parts]
