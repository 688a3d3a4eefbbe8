"""Ways to sort pairs into cells."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from evenface.groups import MIXED, NOT_IN_GAPS, UNKNOWN

GROUP = "group"
"""The name of the breakdown by the study's groups."""


@dataclass(frozen=True)
class Breakdown:
    """`cells` takes the rows of pairs' two sides to positions in `names`, or to -1 for none."""

    names: list
    cells: Callable[[np.ndarray, np.ndarray], np.ndarray]
    kinds: np.ndarray | None = None
    """A number for each photo, shared by photos that fall into the same cells with any partner."""


def by_value(values: pd.Series, also: Iterable[str] = ()) -> Breakdown:
    """A pair counts under a value that both photos have, and else under `mixed` or `unknown`."""
    names = [*sorted({*values.unique(), *also} - {*NOT_IN_GAPS}, key=_in_order), MIXED, UNKNOWN]
    table = np.full((len(names), len(names)), names.index(MIXED), np.int16)
    np.fill_diagonal(table, range(len(names)))
    table[-1] = table[:, -1] = names.index(UNKNOWN)
    return by_table(names, table, pd.Index(names).get_indexer(values))


def by_two_groups(groups: pd.Series) -> Breakdown:
    """A cell for each two known groups, in either order."""
    known = sorted(set(groups.unique()) - {*NOT_IN_GAPS}, key=_in_order)
    table = np.full((len(known) + 1, len(known) + 1), -1, np.int16)
    sides = list(combinations_with_replacement(range(len(known)), 2))
    for cell, (one, other) in enumerate(sides):
        table[one, other] = table[other, one] = cell
    names = [(known[one], known[other]) for one, other in sides]
    return by_table(names, table, pd.Index(known).get_indexer(groups) % len(table))


def by_table(names: list, table: np.ndarray, codes: np.ndarray) -> Breakdown:
    """A pair's cell is the entry of a symmetric table at its two photos' codes."""
    offsets, flat = codes * len(table), table.ravel()
    return Breakdown(names, lambda a, b: flat[offsets[a] + codes[b]], codes)


def _in_order(name: str) -> tuple[bool, list[tuple[float, str]]]:
    """Sort text as text and numbers as numbers, with a band that is `under` a number first."""
    parts = re.findall(r"([0-9]+(?:\.[0-9]+)?)|([^0-9]+)", name)
    return not name.startswith("under "), [(float(n or "inf"), text or n) for n, text in parts]
