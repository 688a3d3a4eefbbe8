"""Every pair of a study's photos, as a `PairSource`.

The raw score is judged on all pairs. A calibrator is judged on pairs within a fold, since it was
fitted on the people of the other folds.

Past a budget, a group's photos are split at random into parts, and only the pairs within each part
are counted. Every person still takes part, and each pair is as likely as any other of its group.
Weights scale the sample up to the full number of pairs.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from evenface.data.folds import seed_for
from evenface.data.pair_accounts import pairs_of_people
from evenface.data.roles import rows_by_role
from evenface.stats.all_pairs import Rectangle, ScreenedPairs, impostors_by_group
from evenface.stats.breakdowns import by_value
from evenface.stats.sources import Block, Floor, PairSource, Rescore
from evenface.util.groups import MIXED, UNKNOWN

RAW_BUDGET = 200_000_000
CALIBRATOR_BUDGET = 8_000_000
"""The most pairs of a class that `auto` counts. A calibrator's logit costs more than a cosine."""
_GENUINE_AT_ONCE = 1 << 15
"""A block costs a call of every fold's calibrator and of every tally, however few its pairs."""


class EveryPair(ScreenedPairs):
    """Every genuine pair, and every impostor pair within a group.

    Args:
        faces: with each photo's `fold`, if there is a `rescore`. With a column `role`, a pair is an
            enrolment photo against a probe.
        vectors: a unit vector for each row of `faces`.
        across: whether impostor pairs of two known groups count too, under `mixed`.
        rescore: gives a calibrator's logits. It has seen the people of the other folds, so
            impostor pairs are then taken within a fold.
        budget: the most pairs of each class. The largest groups are sampled first.
        at_least: the fewest pairs that a sampled group keeps, whatever the budget.
        seed: fixes the sample.
    """

    def __init__(
        self,
        faces: pd.DataFrame,
        vectors: np.ndarray,
        across: bool = False,
        rescore: Rescore | None = None,
        budget: float = math.inf,
        at_least: int = 0,
        seed: int = 0,
    ) -> None:
        self._with_budget = partial(EveryPair, faces, vectors, across, rescore, seed=seed)
        self._rescore = rescore
        self.by_group = by_value(faces["group"])
        self._fold = faces["fold"].to_numpy() if rescore else np.ones(len(faces), dtype=int)
        person = pd.factorize(faces["identity"], sort=True)[0]
        self._random_rank = np.empty(len(faces), dtype=int)
        rng = np.random.default_rng(seed_for(seed, "every pair"))
        self._random_rank[faces["path"].argsort().to_numpy()] = rng.permutation(len(faces))

        rectangles = list(_rectangles(faces, self._fold, across))
        self.available = impostors_by_group(rectangles, person)
        parts = _parts(self.available, budget, at_least)
        if max(parts.values(), default=1) > 1:
            self.represented = self.available
            rectangles = [
                part
                for whole in rectangles
                for part in self._split_at_random(whole, parts[whole.group])
            ]
        sides = rows_by_role(faces, np.arange(len(faces))) if "role" in faces else None
        super().__init__(vectors, person, rectangles, sides=sides)
        if rescore:
            self.margin = 0.0

        genuine = pairs_of_people(faces, "role" in faces).groupby("group").sum()
        parts = _parts(genuine, budget, at_least)
        self._genuine_parts = np.array([parts.get(name, 1) for name in self.by_group.names])

    def genuine_blocks(self) -> Iterator[Block]:
        for block in _in_larger_blocks(_GENUINE_AT_ONCE, super().genuine_blocks()):
            if (parts := self.weights(block, True)) is not None:
                block = block.where(
                    (self._random_rank[block.a] - self._random_rank[block.b]) % parts == 0
                )
            if self._rescore:
                folds, rescore = self._fold[block.a], self._rescore
                block = Block.joined(rescore(k, block.where(folds == k)) for k in np.unique(folds))
            yield block

    def weights(self, block: Block, same: bool) -> np.ndarray | None:
        if same and self.by_group and self._genuine_parts.max() > 1:
            return self._genuine_parts[self.by_group.cells(block.a, block.b)].astype(float)
        return super().weights(block, same)

    def thinned(self, budget: int) -> PairSource:
        return self if sum(self.counted.values()) <= budget else self._with_budget(budget=budget)

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        if not self._rescore:
            yield from super()._impostor_blocks(floor)
            return
        for fold, rows, columns, twice in self._tiles():
            wanted = self._person[rows, None] != self._person[columns]
            if twice:
                wanted &= rows[:, None] < columns
            if wanted.any():
                yield self._rescore(fold, self._in_float64(rows, columns, wanted))

    def _split_at_random(self, whole: Rectangle, parts: int) -> Iterator[Rectangle]:
        """Split a rectangle's photos into random parts, and yield each part's rectangle."""

        def split(rows: np.ndarray) -> list[np.ndarray]:
            part = self._random_rank[rows] % parts
            ends = np.bincount(part, minlength=parts).cumsum()[:-1]
            return np.split(rows[np.argsort(part, kind="stable")], ends)

        rights = [None] * parts if whole.right is None else split(whole.right)
        for left, right in zip(split(whole.left), rights, strict=True):
            yield whole._replace(left=left, right=right)


def _in_larger_blocks(size: int, blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the same pairs in the same order, in blocks of at least `size` but for the last."""
    waiting, pairs = [], 0
    for block in blocks:
        waiting.append(block)
        if (pairs := pairs + len(block.a)) >= size:
            yield Block.joined(waiting)
            waiting, pairs = [], 0
    if waiting:
        yield Block.joined(waiting)


def _rectangles(faces: pd.DataFrame, fold: np.ndarray, across: bool) -> Iterator[Rectangle]:
    rows = pd.DataFrame(
        {"group": faces["group"].to_numpy(), "row": np.arange(len(fold), dtype=np.int32)}
    )
    for number, photos in rows.groupby(fold):
        members = {
            str(name): group_rows.to_numpy() for name, group_rows in photos.groupby("group")["row"]
        }
        cells: list[tuple[str, np.ndarray, np.ndarray | None]]
        cells = [(name, group_rows, None) for name, group_rows in members.items()]
        known = [group_rows for name, group_rows in members.items() if name != UNKNOWN]
        for index in range(1, len(known)) if across else ():
            cells.append((MIXED, known[index - 1], np.concatenate(known[index:])))
        for name, left, right in cells:
            if "role" not in faces:
                yield Rectangle(name, number, left, right)
            elif right is None:
                yield Rectangle(name, number, *rows_by_role(faces, left))
            else:
                left_roles, right_roles = rows_by_role(faces, left), rows_by_role(faces, right)
                yield Rectangle(name, number, left_roles[0], right_roles[1])
                yield Rectangle(name, number, right_roles[0], left_roles[1])


def _parts(sizes: Mapping[str, int], budget: float, at_least: int) -> dict[str, int]:
    """Return how many parts each group is dealt into. What small groups leave goes to the rest."""
    parts, waiting = {}, sorted(sizes.items(), key=lambda item: item[1])
    for done, (name, size) in enumerate(waiting):
        allowance = max(budget / (len(waiting) - done), 1)
        parts[name] = max(1, min(math.ceil(size / allowance), size // max(at_least, 1)))
        budget -= min(size, allowance)
    return parts
