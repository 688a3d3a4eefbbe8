"""Every pair of a set of vectors as a source, with exact decisions at the speed of a product.

A pair's score is the inner product of its two float32 vectors, summed in float64 in a fixed
order. A float32 matrix product only screens the pairs: its rounding depends on the library, the
device and the shape of the block, but has a known bound, the source's `margin`. The few pairs
within that bound of a threshold are scored exactly, so no decision depends on any of those.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from evenface.errors import InputError
from evenface.stats.sources import Block, Floor, PairSource
from evenface.stats.tally import Tally
from evenface.util.groups import ALL

_EXACT_CHUNK = 128
"""Pairs that are rescored in float64 at once."""
_GENUINE_BLOCK = (128, 4096)


Result = TypeVar("Result")
Rows = slice | np.ndarray


class Rectangle(NamedTuple):
    """A set of pairs: each row of `left` with each row of `right`.

    If `right` is None, it is each unordered pair of rows of `left`.
    """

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

    def rescore_in_float64(self, block: Block, low: float, high: float) -> None:
        if not self.margin:
            return
        positions = np.flatnonzero((block.score >= low) & (block.score <= high))
        for start in range(0, positions.size, _EXACT_CHUNK):
            chunk = positions[start : start + _EXACT_CHUNK]
            a, b = self._vectors[block.a[chunk]], self._vectors[block.b[chunk]]
            exact = np.multiply(a, b, dtype=np.float64).sum(axis=1)
            if np.abs(exact - block.score[chunk]).max() > self.margin:
                raise RuntimeError(
                    "Matrix products on this device are less precise than float32, so the counts "
                    "would not be exact. Turn off reduced precision, or set `device: cpu`."
                )
            block.score[chunk] = exact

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
        """Return a tile's impostor pairs whose float32 score reaches `floor`."""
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
            renumbered = Block(np.minimum(a, b), np.maximum(a, b), kept.score)
            wanted = (renumbered.a >= 0) & (renumbered.score >= floor)
            if split is not None:
                wanted &= (renumbered.a < split) & (renumbered.b >= split)
            part.margin, part._kept = self.margin, (floor, [renumbered.where(wanted)])
        return part


class Products(Protocol):
    """The inner products of a set of vectors with each other."""

    block: tuple[int, int]
    """The rows and columns that suit this device."""

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat positions and the values of a block's products that reach `floor`."""

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield the result of each task in order. A few may be begun before their turn."""


def products_on(device: str, vectors: np.ndarray) -> Products:
    """Use numpy for `cpu`, and torch for any other of torch's device names."""
    return _NumpyProducts(vectors) if device == "cpu" else _TorchProducts(vectors, device)


class _NumpyProducts:
    block = (768, 768)

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        scores = (self._vectors[rows] @ self._vectors[columns].T).ravel()
        positions = np.flatnonzero(scores >= np.float32(floor))
        return positions, scores[positions]

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Each of the threads that BLAS was given takes whole blocks, so none waits for another."""
        threads = min((library["num_threads"] for library in _blas().info()), default=1)
        # Some libraries keep this limit for each thread, and others for the process. The outer
        # context sets none, and puts back what was there.
        alone = partial(_blas().limit, limits=1)
        running: deque[Future[Result]] = deque()
        with _blas().limit(), ThreadPoolExecutor(threads, initializer=alone) as pool:
            for number, task in enumerate(tasks):
                running.append(pool.submit(task))
                # The first tasks go one by one: until a floor is known, a block keeps every pair.
                if len(running) > min(number // 2, 2 * threads):
                    yield running.popleft().result()
            yield from (future.result() for future in running)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _TorchProducts:
    block = (2048, 4096)

    def __init__(self, vectors: np.ndarray, device: str) -> None:
        import torch

        # TensorFloat-32 rounds far more than the margin of `ScreenedPairs` allows for.
        torch.set_float32_matmul_precision("highest")
        self._vectors = torch.tensor(vectors, device=device)

    def above(self, rows: Rows, columns: Rows, floor: float) -> tuple[np.ndarray, np.ndarray]:
        scores = (self._vectors[rows] @ self._vectors[columns].T).ravel()
        positions = (scores >= floor).nonzero().ravel()
        return positions.cpu().numpy(), scores[positions].cpu().numpy()

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        return (task() for task in tasks)
