"""Exact thresholds and matches over every pair of a set of vectors, a block at a time.

A pair's score is the inner product of its two float32 vectors, summed in float64 in a fixed
order. A float32 matrix product only screens the pairs: its rounding depends on the library, the
device and the shape of the block, but has a known bound. The few pairs within that bound of a
threshold are scored exactly, so no decision depends on any of those.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenface.core.products import products_on
from evenface.core.rates import allowed_false_matches
from evenface.errors import InputError

MAX_FALSE_MATCHES = 10_000_000
"""Finding a threshold holds the pairs above it in memory, at about 80 bytes each."""

_EXACT_CHUNK = 128
_GENUINE_BLOCK = (128, 4096)


class Scored(NamedTuple):
    """Pairs of rows, `first` < `second`. A score is exact enough for the thresholds asked about."""

    first: np.ndarray
    second: np.ndarray
    score: np.ndarray

    def where(self, chosen: np.ndarray) -> "Scored":
        """Return the pairs that a mask or an array of positions selects."""
        return Scored(self.first[chosen], self.second[chosen], self.score[chosen])


class AllPairs:
    """Each unordered pair of rows, once.

    Args:
        vectors: a row for each photo. They are read as float32.
        identity: a label for each row.
        split: if given, only the pairs of a row before this position with a row from it on.
        device: `cpu`, or a device of torch's such as `cuda`.
        block: the rows and columns of one matrix product. It changes no result.

    Attributes:
        impostors: the number of pairs of different identities.
    """

    def __init__(
        self,
        vectors: ArrayLike,
        identity: ArrayLike,
        *,
        split: int | None = None,
        device: str = "cpu",
        block: tuple[int, int] | None = None,
    ) -> None:
        self._vectors = np.ascontiguousarray(vectors, dtype=np.float32)
        names, self._person = np.unique(identity, return_inverse=True)
        if self._vectors.ndim != 2 or self._person.shape != self._vectors.shape[:1]:
            raise InputError(
                f"The embeddings have shape {self._vectors.shape}. Give one row for each of the "
                f"{self._person.size:,} photos."
            )
        squares = np.einsum("ij,ij->i", self._vectors, self._vectors)
        if broken := np.count_nonzero(~np.isfinite(squares)):
            raise InputError(f"{broken:,} embeddings are not finite. Compute them again.")
        # A float32 sum of d products errs by at most d u / (1 - d u) times the product of the two
        # lengths, in any order (u = 2^-24). The rest covers rounding the lengths and the floor.
        rounding = (self._vectors.shape[1] + 4) * 2.0**-24
        self._margin = rounding / (1 - 2 * rounding) * float(squares.max(initial=0))
        self._split = split
        self._products = products_on(device, self._vectors)
        self._block = block or self._products.block

        left = np.bincount(self._person[:split], minlength=names.size)
        right = np.bincount(self._person[split:], minlength=names.size)
        ordered = int(left.sum() * right.sum() - left @ right)
        self.impostors = ordered // 2 if split is None else ordered

    def false_matches(self, thresholds: Sequence[float]) -> Iterator[Scored]:
        """Yield, in batches, the impostor pairs that score strictly above the lowest threshold.

        Comparing their scores with any of the thresholds gives the exact answer.
        """
        lowest = min(thresholds)
        for found in self._screened(lambda: lowest):
            self._sharpen(found, thresholds, self._margin)
            yield found.where(found.score > lowest)

    def threshold_at_fmr(self, fmr: float) -> tuple[float, Scored]:
        """Return `rates.threshold_at_fmr` of all impostor scores, and the pairs above it.

        It takes one pass. Without impostor pairs the threshold is NaN.
        """
        if not 0 <= fmr < 1:
            raise InputError(f"A target FMR lies between 0 and 1, unlike {fmr}. 1% is 0.01.")
        if not self.impostors:
            return np.nan, Scored(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        rank = int(allowed_false_matches(self.impostors, fmr)) + 1
        if rank - 1 > MAX_FALSE_MATCHES:
            raise InputError(
                f"An FMR of {fmr:g} over {self.impostors:,} pairs is {rank - 1:,} false matches, "
                f"and the limit is {MAX_FALSE_MATCHES:,}. Lower the FMR, or use fewer photos."
            )
        threshold, held = -np.inf, 0
        batches: list[Scored] = []
        # The threshold only rises, so a block that was begun under an earlier one misses nothing.
        for found in self._screened(lambda: threshold):  # noqa: B023
            batches.append(found)
            held += found.score.size
            if held > 1.5 * rank:
                threshold, top = self._highest(batches, rank)
                batches, held = [top], rank
        threshold, top = self._highest(batches, rank)
        return threshold, top.where(top.score > threshold)

    def genuine(self, thresholds: Sequence[float]) -> Iterator[Scored]:
        """Yield all genuine pairs, in batches, with scores that are exact near the thresholds."""
        order = np.argsort(self._person, kind="stable")
        person = self._person[order]
        height, width = _GENUINE_BLOCK
        for top in range(0, order.size, height):
            rows = order[top : top + height]
            end = int(person.searchsorted(self._person[rows[-1]], "right"))
            for left in range(top, end, width):
                columns = order[left : min(left + width, end)]
                wanted = self._person[rows, None] == self._person[columns]
                wanted &= rows[:, None] < columns
                if self._split is not None:
                    wanted &= (rows[:, None] < self._split) & (columns >= self._split)
                i, j = np.nonzero(wanted)
                scores = self._vectors[rows] @ self._vectors[columns].T
                found = Scored(rows[i], columns[j], scores[i, j].astype(np.float64))
                self._sharpen(found, thresholds, self._margin)
                yield found

    def _blocks(self) -> Iterator[tuple[slice, slice]]:
        size, (height, width) = len(self._vectors), self._block
        bottom = size if self._split is None else self._split
        for top in range(0, bottom, height):
            for left in range(top if self._split is None else self._split, size, width):
                yield slice(top, min(top + height, bottom)), slice(left, min(left + width, size))

    def _screened(self, threshold: Callable[[], float]) -> Iterator[Scored]:
        """Screen every block, at the threshold that holds when it is begun."""
        tasks = (partial(self._screen, *block, threshold()) for block in self._blocks())
        return self._products.run(tasks)

    def _screen(self, rows: slice, columns: slice, threshold: float) -> Scored:
        """Return the block's impostor pairs that may lie above the threshold."""
        positions, scores = self._products.above(rows, columns, threshold - self._margin)
        first, second = np.divmod(positions.astype(np.int32), columns.stop - columns.start)
        first += rows.start
        second += columns.start
        wanted = (first < second) & (self._person[first] != self._person[second])
        return Scored(first[wanted], second[wanted], scores[wanted].astype(np.float64))

    def _highest(self, batches: list[Scored], rank: int) -> tuple[float, Scored]:
        """Empty `batches`. Return the exact score at `rank`, and the pairs down to it."""
        pairs = Scored(*map(np.concatenate, zip(*batches, strict=True)))
        batches.clear()
        position = pairs.score.size - rank
        # The exact score at this rank is within one margin of the rough one, so a pair that is
        # more than two margins away is on the right side of it already.
        rough = float(np.partition(pairs.score, position)[position])
        self._sharpen(pairs, [rough], 2 * self._margin)
        kept = np.argpartition(pairs.score, position)[position:]
        return float(pairs.score[kept[0]]), pairs.where(kept)

    def _sharpen(self, pairs: Scored, thresholds: Sequence[float], reach: float) -> None:
        """Replace each score within `reach` of a threshold by the exact one."""
        near = np.zeros(pairs.score.size, dtype=bool)
        for threshold in set(thresholds):
            near |= (pairs.score >= threshold - reach) & (pairs.score <= threshold + reach)
        positions = np.flatnonzero(near)
        for start in range(0, positions.size, _EXACT_CHUNK):
            own = positions[start : start + _EXACT_CHUNK]
            a, b = self._vectors[pairs.first[own]], self._vectors[pairs.second[own]]
            exact = np.multiply(a, b, dtype=np.float64).sum(axis=1)
            if np.abs(exact - pairs.score[own]).max() > self._margin:
                raise RuntimeError(
                    "Matrix products on this device are less precise than float32, so the counts "
                    "would not be exact. Turn off reduced precision, or set `device: cpu`."
                )
            pairs.score[own] = exact
