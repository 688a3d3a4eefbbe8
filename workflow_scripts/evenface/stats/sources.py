"""`PairSource`: the interface through which scored pairs are read, a block at a time.

A study can have more pairs than fit in memory, so they are streamed, in several passes if need be.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from evenface.stats.breakdowns import Breakdown
    from evenface.stats.tally import Tally

REMEMBERED = 1 << 23
"""Up to this many impostor pairs are cached between passes. More are scored again."""

Floor = Callable[[], float]
"""Gives the lowest score that is still of interest. It may rise during a pass, and never falls."""


class Block(NamedTuple):
    """A batch of pairs: the photo rows of their two sides, and scores. Higher is more alike."""

    a: np.ndarray
    b: np.ndarray
    score: np.ndarray

    def where(self, chosen: np.ndarray | slice) -> "Block":
        """Return the pairs that a mask, positions or a slice select."""
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)  # once, and not for each array
        return Block(self.a[chosen], self.b[chosen], self.score[chosen])

    @classmethod
    def joined(cls, blocks: Iterable[tuple[np.ndarray, ...]]) -> "Block":
        """Return the pairs of all the blocks, in order."""
        empty = cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *blocks, strict=True)))


Rescore = Callable[[int, Block], Block]
"""Puts the logits of the calibrator that was fitted without a fold in place of a block's scores."""


class PairSource:
    """The pairs that one method is judged on. Every pass gives the same pairs.

    Attributes:
        by_group: sorts the pairs into groups. None for a list that came without its faces.
        counted: each group's number of impostor pairs.
        represented: the number that these stand for, if they are a sample to be weighed back.
        available: the number that the photos could give. None for a list that the user gave.
        margin: how far a score may lie from the exact one until `rescore_in_float64`.
        max_cached_pairs: the most impostor pairs to keep between passes.
    """

    by_group: "Breakdown | None" = None
    counted: dict[str, int]
    represented: dict[str, int] | None = None
    available: dict[str, int] | None = None
    margin = 0.0
    max_cached_pairs = REMEMBERED
    _kept: tuple[float, list[Block]] | None = None

    def genuine_blocks(self) -> Iterator[Block]:
        """Yield the genuine pairs."""
        raise NotImplementedError

    def add_impostor_pairs(self, tallies: Sequence["Tally"]) -> None:
        """Enter all impostor pairs, whatever their score, as the denominators of the tallies."""
        raise NotImplementedError

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        """Score the impostor pairs. Only a source with a `margin` leaves out any below `floor`."""
        raise NotImplementedError

    def impostor_blocks(self, floor: Floor = lambda: -math.inf) -> Iterator[Block]:
        """Yield at least those impostor pairs whose scores reach `floor`."""
        if self._kept and floor() >= self._kept[0]:
            yield from self._kept[1]
            return
        self._kept, complete, size = None, not self.margin, 0
        kept: list[Block] | None = []
        for block in self._impostor_blocks(floor):
            yield block
            if kept is not None:
                kept.append(block)
                size += len(block.a)
                if size > self.max_cached_pairs:
                    kept = [
                        cached.where(cached.score >= floor()) for cached in kept if len(cached.a)
                    ]
                    complete, size = False, sum(len(cached.a) for cached in kept)
                    kept = kept if size <= 0.75 * self.max_cached_pairs else None
        if kept is not None:
            self._kept = -math.inf if complete else floor(), kept

    def kept_scores(self) -> tuple[float, np.ndarray]:
        """Return the cache's floor, and its impostor scores: at least all that reach that floor."""
        floor, blocks = self._kept or (math.inf, [])
        return floor, np.concatenate([np.empty(0), *(block.score for block in blocks)])

    def rescore_in_float64(self, block: Block, low: float, high: float) -> None:
        """Replace each of the block's scores from `low` to `high` by the exact one."""

    def weights(self, block: Block, same: bool) -> np.ndarray | None:
        """Return how many pairs each of these stands for, or None if each stands for itself."""
        if same or self.represented is None:
            return None
        return self.weights_for(self.represented)(block)

    def weights_for(self, totals: "dict[str, int] | dict[str, float]") -> Callable[..., np.ndarray]:
        """Return a function that weighs a block, so that each group's pairs sum to its total."""
        by_group = self.by_group
        assert by_group is not None
        pair_weights = np.array(
            [totals.get(g, 0) / (self.counted.get(g) or 1) for g in by_group.names]
        )
        return lambda block: pair_weights[by_group.cells(block.a, block.b)]

    def thinned(self, budget: int) -> "PairSource":
        """Return a weighted sample of about `budget` impostor pairs, if it can take one."""
        return self
