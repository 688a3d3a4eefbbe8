"""Which pairs a matcher is asked for within its budget, and how many pairs each stands for.

A stratum is one group's genuine pairs or its impostor pairs. The strata share the budget evenly, so
a small group is measured as well as a large one, and what a small one cannot use goes to the rest.

Each photo gets a number from its content, and a pair's priority is the sum of its two, modulo
`SPAN`. A stratum takes its pairs of lowest priority. So:

- any two pairs are drawn independently, with equal chances, and no score has a say;
- a larger budget keeps every pair, and a new label or photo nearly every one;
- the pairs below a priority are found by sorting the photos, without listing all pairs.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evenface.data.folds import seed_for
from evenface.data.roles import ENROLMENT, PROBE
from evenface.errors import InputError
from evenface.util.groups import MIXED, UNKNOWN

SPAN = 1 << 38
"""It leaves 24 bits of an int64 for a person's number."""
IMPOSTORS_PER_GENUINE = 3
"""False matches are the rarer error, so they take more pairs to measure."""
FEWEST = 5
"""The pairs that each stratum must get at least, if it has as many."""


class Stratum(NamedTuple):
    """One class of one group's pairs."""

    group: str
    same: bool


class Sample(NamedTuple):
    """Pairs of photos, by their rows. With roles, `a` is the enrolment photo."""

    a: np.ndarray
    b: np.ndarray
    weight: np.ndarray
    """The pairs of its stratum that each stands for."""


def numbers_of(digests: Sequence[str], seed: int) -> np.ndarray:
    """Return each photo's number."""
    return np.array([seed_for(seed, "calls", digest) % SPAN for digest in digests], np.int64)


def quotas(sizes: Mapping[Stratum, int], budget: int) -> dict[Stratum, int]:
    """Share out a budget among strata of these sizes. No quota falls as the budget rises."""
    strata = sorted(stratum for stratum, size in sizes.items() if size)
    size = np.array([sizes[stratum] for stratum in strata], np.int64)
    steps = np.array([IMPOSTORS_PER_GENUINE if stratum.same else 1 for stratum in strata])

    def at(level: int) -> np.ndarray:
        return np.minimum(size, level // steps)

    if budget < (needed := int(at(FEWEST * IMPOSTORS_PER_GENUINE).sum())):
        raise InputError(
            f"`max_calls` is {budget:,}, which leaves some group almost without pairs. Raise it to "
            f"{needed:,} at the very least, or use fewer groups."
        )
    low, high = 0, IMPOSTORS_PER_GENUINE * budget + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if at(middle).sum() <= budget else (low, middle)
    growing = at(low + 1) - at(low)
    shares = at(low) + growing * (growing.cumsum() <= budget - at(low).sum())
    return dict(zip(strata, shares.tolist(), strict=True))


class PossiblePairs:
    """The pairs that the raw score of a model with embeddings is judged on, in strata.

    Args:
        labels: each photo's `identity` and `group`, and its `role` if the study has roles.
        across: whether impostor pairs of two known groups count too, under `mixed`.

    Attributes:
        sizes: each stratum's number of pairs.
    """

    def __init__(self, labels: Mapping[str, Sequence[str]], across: bool) -> None:
        self._person = np.unique(labels["identity"], return_inverse=True)[1]
        names, self._group = np.unique(labels["group"], return_inverse=True)
        self._role = np.array(labels["role"]) if "role" in labels else None
        self._rows: dict[Stratum, np.ndarray] = {}
        self.sizes: dict[Stratum, int] = {}
        for code, name in enumerate(names.tolist()):
            rows = np.flatnonzero(self._group == code)
            genuine = self._count(rows, self._person)
            for same, size in (True, genuine), (False, self._count(rows) - genuine):
                self._rows[Stratum(name, same)], self.sizes[Stratum(name, same)] = rows, size
        if across:
            rows = self._rows[Stratum(MIXED, False)] = np.flatnonzero(names[self._group] != UNKNOWN)
            both = self._person * len(names) + self._group
            self.sizes[Stratum(MIXED, False)] = (
                self._count(rows)
                - self._count(rows, self._group)
                - self._count(rows, self._person)
                + self._count(rows, both)
            )

    def sample(self, numbers: np.ndarray, budget: int) -> Sample:
        """Return at most `budget` pairs, given each photo's number."""
        parts = []
        for stratum, quota in quotas(self.sizes, budget).items():
            size = self.sizes[stratum]
            a, b = _first(partial(self._below, stratum, numbers), numbers, quota, size)
            parts.append((a, b, np.full(quota, size / quota)))
        return Sample(*map(np.concatenate, zip(*parts, strict=True)))

    def _sides(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._role is None:
            return rows, rows
        return rows[self._role[rows] == ENROLMENT], rows[self._role[rows] == PROBE]

    def _count(self, rows: np.ndarray, sharing: np.ndarray | None = None) -> int:
        """Count the pairs among these photos, or those whose two have one value of `sharing`."""
        values = np.zeros(len(rows), int) if sharing is None else sharing[rows]
        distinct, codes = np.unique(values, return_inverse=True)
        left, right = (
            np.bincount(codes[rows.searchsorted(side)], minlength=len(distinct))
            for side in self._sides(rows)
        )
        return int(left @ right if self._role is not None else (left @ right - len(rows)) // 2)

    def _below(
        self, stratum: Stratum, numbers: np.ndarray, limit: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a stratum's pairs whose priority is below `limit`."""
        left, right = self._sides(self._rows[stratum])
        sides = [(left, right)]
        if stratum.group == MIXED:
            sides = [
                (left[self._group[left] == group], right[self._group[right] != group])
                for group in np.unique(self._group[left])
            ]
        circle = self._person if stratum.same else np.zeros_like(self._person)
        a, b = np.hstack([_summing_below(limit, numbers, circle, *both) for both in sides])
        wanted = (self._person[a] == self._person[b]) == stratum.same
        if self._role is None:  # each pair was found from both sides
            wanted &= (numbers[a] < numbers[b]) | ((numbers[a] == numbers[b]) & (a < b))
        return a[wanted], b[wanted]


def _summing_below(
    limit: int, numbers: np.ndarray, circle: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Return, as two rows, the pairs of `left` and `right` of one `circle` and a low priority."""
    # Each circle has a stretch that holds its numbers twice, so that a range can wrap around.
    places = 2 * SPAN * circle[right] + numbers[right]
    places, partners = np.r_[places, places + SPAN], np.r_[right, right]
    order = places.argsort()
    lowest = 2 * SPAN * circle[left] + -numbers[left] % SPAN
    start, end = places[order].searchsorted([lowest, lowest + limit])
    counts = end - start
    positions = np.arange(counts.sum()) + (end - counts.cumsum()).repeat(counts)
    return np.array([left.repeat(counts), partners[order[positions]]])


def _first(
    below: Callable[[int], tuple[np.ndarray, np.ndarray]],
    numbers: np.ndarray,
    quota: int,
    size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `quota` pairs of lowest priority, of a stratum of `size`."""
    limit = SPAN * (quota + quota // 8 + 1) // size + 1
    while len((pairs := below(min(limit, SPAN)))[0]) < quota:
        limit *= 2
    chosen = _by_priority(numbers, *pairs)[:quota]
    return pairs[0][chosen], pairs[1][chosen]


def _by_priority(numbers: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.lexsort((numbers[a], (numbers[a] + numbers[b]) % SPAN))


def sample_of_list(
    members: Mapping[Stratum, np.ndarray],
    a: np.ndarray,
    b: np.ndarray,
    numbers: np.ndarray,
    budget: int,
) -> np.ndarray:
    """Return a weight for each pair of a user's list, which is 0 if it is not asked for.

    `members` are each stratum's positions in the list, and `a` and `b` the pairs' photos.
    """
    weight = np.zeros(len(a))
    sizes = {stratum: len(rows) for stratum, rows in members.items()}
    for stratum, quota in quotas(sizes, budget).items():
        rows = members[stratum]
        weight[rows[_by_priority(numbers, a[rows], b[rows])[:quota]]] = len(rows) / quota
    return weight
