"""Checking label sets against the rules in `attributes`, and turning logits into label sets.

Label sets and logits have a row for each photo and a column for each attribute.
"""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from evenface.facial_hair.attributes import ATTRIBUTES, EXCLUSIVE, GROUPS, REQUIRES, STANDS_IN

DECODINGS = ("none", "compensation", "exact")
BLOCK = 4096


def columns(names: Iterable[str]) -> list[int]:
    """Return the attributes' positions."""
    return [ATTRIBUTES.index(name) for name in names]


def membership(lists: Iterable[Iterable[str]]) -> np.ndarray:
    """Return a boolean row for each list of attributes."""
    return np.array([np.isin(ATTRIBUTES, list(names)) for names in lists])


CLASHES = membership([b for a, b in EXCLUSIVE if a == name] for name in ATTRIBUTES)
"""A row for each attribute, marking those that it excludes. Each clash is in one row only."""

NEEDS = membership(REQUIRES.get(name, ()) for name in ATTRIBUTES)
"""A row for each attribute, marking those of which it requires at least one, if any."""

COMPLETES = membership([*names, *STANDS_IN.get(group, ())] for group, names in GROUPS.items())
"""A row for each group of attributes, marking those of which one must be positive."""


def check(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which label sets are incomplete, and which of the others are impossible."""
    labels = np.asarray(labels, bool)
    incomplete = ~(labels @ COMPLETES.T).all(axis=1)
    broken = (labels @ CLASHES.T) | (NEEDS.any(axis=1) & ~(labels @ NEEDS.T))
    return incomplete, (labels & broken).any(axis=1) & ~incomplete


def failed(labels: np.ndarray) -> np.ndarray:
    """Return which label sets are incomplete or impossible."""
    return np.logical_or(*check(labels))


@cache
def valid_sets() -> np.ndarray:
    """Return every label set that passes the check."""
    choices = []
    for names in GROUPS.values():
        subsets = np.array(list(product([False, True], repeat=len(names))))
        clashes = CLASHES[np.ix_(columns(names), columns(names))]
        choices.append(subsets[~(subsets & (subsets @ clashes.T)).any(axis=1)])
    candidates = np.array([np.concatenate(parts) for parts in product(*choices)])
    valid = candidates[~failed(candidates)]
    valid.flags.writeable = False
    return valid


def compensate(logits: Any, threshold: float) -> Any:
    """Threshold logits, then make the highest one positive in each group that needs a positive.

    It takes a numpy array or a torch tensor, and never makes a GPU wait for the host.
    """
    labels = logits > threshold
    for group, names in GROUPS.items():
        group_columns = columns(names)
        span = slice(group_columns[0], group_columns[-1] + 1)
        empty = ~labels[:, span].any(1)
        for column in columns(STANDS_IN.get(group, ())):
            empty &= ~labels[:, column]
        highest = logits[:, span].argmax(1)
        for place, column in enumerate(group_columns):
            labels[:, column] |= empty & (highest == place)
    return labels


def likeliest(logits: np.ndarray) -> np.ndarray:
    """Return the valid label set with the highest sum of logits."""
    valid = valid_sets()
    weights = valid.T.astype(float)
    best = np.empty(len(logits), int)
    for start in range(0, len(logits), BLOCK):
        best[start : start + BLOCK] = (logits[start : start + BLOCK] @ weights).argmax(axis=1)
    return valid[best]


def decode(logits: np.ndarray, decoding: str, threshold: float) -> np.ndarray:
    """Return the label sets under one of `DECODINGS`. Exact decoding uses no threshold."""
    if decoding == "exact":
        return likeliest(logits)
    return compensate(logits, threshold) if decoding == "compensation" else logits > threshold
