"""Every pair of a set of vectors as a source, with exact decisions at the speed of a product.

A pair's score is the inner product of its two float32 vectors, summed in float64 in a fixed
order. A float32 matrix product only screens the pairs: its rounding depends on the library, the
device and the shape of the block, but has a known bound, the source's `margin`. The few pairs
within that bound of a threshold are scored exactly, so no decision depends on any of those.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenface.core.products import products_on
from evenface.core.rates import allowed_false_matches
from evenface.core.sources import Block, Floor, PairSource
from evenface.core.tally import Tally
from evenface.core.thresholds import find_thresholds
from evenface.errors import InputError
from evenface.groups import ALL

MAX_FALSE_MATCHES = 10_000_000
"""`AllPairs.threshold_at_fmr` returns the pairs above the threshold, at about 80 bytes each."""

_EXACT_CHUNK = 128
_GENUINE_BLOCK = (128, 4096)


class Rectangle(NamedTuple):
    """The pairs of each row of `left` with each of `right`, or with None each two of `left`."""

    group: str
    fold: int
    left: np.ndarray
    right: np.ndarray | None = None

    def impostors(self, person: np.ndarray) -> int:
        """Return the number of its pairs that show two different people."""
        right = self.left if self.right is None else self.right
        theirs, ours = np.sort(person[right]), person[self.left]
        mates = (theirs.searchsorted(ours, "right") - theirs.searchsorted(ours, "left")).sum()
        return int(len(ours) * len(theirs) - mates) // (2 if self.right is None else 1)


class ScreenedPairs(PairSource):
    """All genuine pairs of the rows, and the impostor pairs of some rectangles.

    Args:
        vectors: a row for each photo. They are read as float32.
        person: a number for each row.
        rectangles: no pair lies in two of them.
        device: `cpu`, or a device of torch's such as `cuda`.
        block: the rows and columns of one matrix product. It changes no result.
        sides: if given, a genuine pair has its `a` among the first rows and its `b` among the
            second.
    """

    def __init__(
        self,
        vectors: ArrayLike,
        person: np.ndarray,
        rectangles: Sequence[Rectangle],
        device: str = "cpu",
        block: tuple[int, int] | None = None,
        sides: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        self._sides = sides
        self._vectors, self._person = np.ascontiguousarray(vectors, dtype=np.float32), person
        if self._vectors.ndim != 2 or person.shape != self._vectors.shape[:1]:
            raise InputError(
                f"The embeddings have shape {self._vectors.shape}. Give one row for each of the "
                f"{person.size:,} photos."
            )
        squares = np.einsum("ij,ij->i", self._vectors, self._vectors)
        if broken := np.count_nonzero(~np.isfinite(squares)):
            raise InputError(f"{broken:,} embeddings are not finite. Compute them again.")
        # A float32 sum of d products errs by at most d u / (1 - d u) times the product of the two
        # lengths, in any order (u = 2^-24). The rest covers rounding the lengths and the floor.
        rounding = (self._vectors.shape[1] + 4) * 2.0**-24
        self.margin = rounding / (1 - 2 * rounding) * float(squares.max(initial=0))
        self._rectangles, self.counted = rectangles, impostors_by_group(rectangles, person)
        self._products = products_on(device, self._vectors)
        self._block = block or self._products.block

    def genuine_blocks(self) -> Iterator[Block]:
        everyone = np.arange(self._person.size)
        firsts, seconds = (
            rows[np.argsort(self._person[rows], kind="stable")]
            for rows in self._sides or (everyone, everyone)
        )
        person = self._person[seconds]
        height, width = _GENUINE_BLOCK
        for top in range(0, firsts.size, height):
            rows = firsts[top : top + height]
            start = int(person.searchsorted(self._person[rows[0]])) if self._sides else top
            end = int(person.searchsorted(self._person[rows[-1]], "right"))
            for left in range(start, end, width):
                columns = seconds[left : min(left + width, end)]
                mates = self._person[rows, None] == self._person[columns]
                if not self._sides:
                    mates &= rows[:, None] < columns
                yield self._in_float64(rows, columns, mates)

    def add_impostor_pairs(self, tallies: Sequence[Tally]) -> None:
        for group, _, left, right in self._rectangles:
            weight = (self.represented or self.counted)[group] / (self.counted[group] or 1)
            for tally in tallies:
                tally.add_every_pair(left, right, weight)

    def sharpen(self, block: Block, low: float, high: float) -> None:
        if not self.margin:
            return
        positions = np.flatnonzero((block.score >= low) & (block.score <= high))
        for start in range(0, positions.size, _EXACT_CHUNK):
            own = positions[start : start + _EXACT_CHUNK]
            a, b = self._vectors[block.a[own]], self._vectors[block.b[own]]
            exact = np.multiply(a, b, dtype=np.float64).sum(axis=1)
            if np.abs(exact - block.score[own]).max() > self.margin:
                raise RuntimeError(
                    "Matrix products on this device are less precise than float32, so the counts "
                    "would not be exact. Turn off reduced precision, or set `device: cpu`."
                )
            block.score[own] = exact

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        # The floor only rises, so a block that was begun under an earlier one misses nothing.
        tasks = (partial(self._screen, *tile[1:], floor()) for tile in self._tiles())
        return self._products.run(tasks)

    def _tiles(self) -> Iterator[tuple[int, np.ndarray, np.ndarray, bool]]:
        """Yield each product's fold, rows and columns, and whether it can hold a pair twice."""
        height, width = self._block
        for _, fold, left, right in self._rectangles:
            others = left if right is None else right
            for top in range(0, len(left), height):
                for start in range(top if right is None else 0, len(others), width):
                    twice = right is None and start < top + height
                    yield fold, left[top : top + height], others[start : start + width], twice

    def _screen(self, rows: np.ndarray, columns: np.ndarray, twice: bool, floor: float) -> Block:
        positions, scores = self._products.above(_as_slice(rows), _as_slice(columns), floor)
        i, j = np.divmod(positions.astype(np.int32), len(columns))
        a, b = rows[i], columns[j]
        wanted = self._person[a] != self._person[b]
        if twice:
            wanted &= a < b
        return Block(a[wanted], b[wanted], scores[wanted].astype(np.float64))

    def _in_float64(self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> Block:
        i, j = np.nonzero(wanted)
        scores = self._vectors[rows].astype(float) @ self._vectors[columns].astype(float).T
        return Block(rows[i], columns[j], scores[wanted])


def impostors_by_group(rectangles: Sequence[Rectangle], person: np.ndarray) -> dict[str, int]:
    """Return the number of impostor pairs that each group's rectangles hold."""
    sizes: Counter[str] = Counter()
    for rectangle in rectangles:
        sizes[rectangle.group] += rectangle.impostors(person)
    return dict(sizes)


def _as_slice(rows: np.ndarray) -> np.ndarray | slice:
    """Rising rows without a gap need no copy of their vectors."""
    return slice(int(rows[0]), int(rows[-1]) + 1) if (np.diff(rows) == 1).all() else rows


class Scored(NamedTuple):
    """What `AllPairs` gives its callers: pairs of rows, with `first` < `second`."""

    first: np.ndarray
    second: np.ndarray
    score: np.ndarray

    def where(self, chosen: np.ndarray) -> "Scored":
        """Return the pairs that a mask or positions select."""
        return Scored(*Block(*self).where(chosen))


class AllPairs(ScreenedPairs):
    """Each unordered pair of rows, once, with `a` < `b`.

    Args:
        vectors, device, block: as for `ScreenedPairs`.
        identity: a label for each row.
        split: if given, only the pairs of a row before this position with a row from it on.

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
        person = np.unique(identity, return_inverse=True)[1]
        rows = np.arange(person.size, dtype=np.int32)
        sides = None if split is None else (rows[:split], rows[split:])
        whole = Rectangle(ALL, 1, *sides or (rows, None))
        super().__init__(vectors, person, [whole], device, block, sides)
        self.impostors, self._device = self.counted[ALL], device

    def among(self, rows: np.ndarray, split: int | None = None) -> "AllPairs":
        """Return the `AllPairs` of some rows, numbered in that order.

        It starts with the high pairs that this source has kept, and multiplies only if it is asked
        for lower ones.
        """
        part = AllPairs(self._vectors[rows], self._person[rows], split=split, device=self._device)
        if self._kept and not self._sides:
            floor, kept = self._kept[0], Block.joined(self._kept[1])
            position = np.full(self._person.size, -1, dtype=np.int32)
            position[rows] = np.arange(len(rows))
            a, b = position[kept.a], position[kept.b]
            own = Block(np.minimum(a, b), np.maximum(a, b), kept.score)
            wanted = (own.a >= 0) & (own.score >= floor)
            if split is not None:
                wanted &= (own.a < split) & (own.b >= split)
            part.margin, part._kept = self.margin, (floor, [own.where(wanted)])
        return part

    def threshold_at_fmr(self, fmr: float) -> tuple[float, Scored]:
        """Return `rates.threshold_at_fmr` of all impostor scores, and the pairs above it."""
        if not 0 <= fmr < 1:
            raise InputError(f"A target FMR lies between 0 and 1, unlike {fmr}. 1% is 0.01.")
        allowed = int(allowed_false_matches(self.impostors, fmr))
        if allowed > MAX_FALSE_MATCHES:
            raise InputError(
                f"An FMR of {fmr:g} over {self.impostors:,} pairs is {allowed:,} false matches, "
                f"and the limit is {MAX_FALSE_MATCHES:,}. Lower the FMR, or use fewer photos."
            )
        self.room = 3 * allowed + (1 << 14)
        [threshold] = find_thresholds(self, [fmr])
        return threshold, Scored(*Block.joined(self.false_matches([threshold])))

    def false_matches(self, thresholds: Sequence[float]) -> Iterator[Scored]:
        """Yield the impostor pairs above the lowest threshold, exact near each threshold."""
        lowest = min(thresholds)
        for block in self.impostor_blocks(lambda: lowest - self.margin):
            exact = self._exact_near(block, thresholds)
            yield exact.where(exact.score > lowest)

    def genuine(self, thresholds: Sequence[float]) -> Iterator[Scored]:
        """Yield all genuine pairs, exact near each threshold."""
        return (self._exact_near(block, thresholds) for block in self.genuine_blocks())

    def _exact_near(self, block: Block, thresholds: Sequence[float]) -> Scored:
        for threshold in set(thresholds):
            self.sharpen(block, threshold - self.margin, threshold + self.margin)
        return Scored(*block)
