"""A column of labels, held so that the work on it is done once for each distinct value."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

import numpy as np

Value = TypeVar("Value", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)


class Column(Sequence[Value]):
    """A sequence, as its `distinct` values in the order in which they first occur, and `codes`.

    Row `i` holds `distinct[codes[i]]`. A slice, a mask or an array of rows gives another column.
    """

    def __init__(self, distinct: list[Value], codes: np.ndarray) -> None:
        self.distinct, self.codes = distinct, codes

    @staticmethod
    def of(values: Iterable[Other]) -> "Column[Other]":
        """Return the column that holds these values."""
        if isinstance(values, Column):
            return values
        code: dict[Other, int] = defaultdict(itertools.count().__next__)
        codes = np.fromiter(map(code.__getitem__, values), np.intp)
        return Column(list(code), codes)

    @staticmethod
    def full(value: Other, rows: int) -> "Column[Other]":
        """Return a column that holds one value throughout."""
        return Column([value] if rows else [], np.zeros(rows, np.intp))

    @staticmethod
    def coded(distinct: Sequence[Other], codes: np.ndarray) -> "Column[Other]":
        """Return a column from distinct values in any order, of which some may not occur."""
        first, renumbered = _in_order_of_rows(codes, len(distinct))
        return Column([*map(distinct.__getitem__, codes[first].tolist())], renumbered)

    @staticmethod
    def zipped(*columns: "Column[Any] | np.ndarray") -> "Column[tuple[Any, ...]]":
        """Return the rows of several columns, or arrays of whole numbers, as tuples."""
        parts = [part if isinstance(part, Column) else _of_array(part) for part in columns]
        codes, count = parts[0].codes, len(parts[0].distinct)
        for part in parts[1:]:
            if count * len(part.distinct) > len(codes) and _follows_from(part.codes, codes, count):
                continue  # as a photo's identity follows from its path, which spares a sort
            codes, count = codes * len(part.distinct) + part.codes, count * len(part.distinct)
            if count > len(codes):
                occurring, codes = np.unique(codes, return_inverse=True)
                count = len(occurring)
        first, codes = _in_order_of_rows(codes, count)
        cells = (map(part.distinct.__getitem__, part.codes[first].tolist()) for part in parts)
        return Column([*zip(*cells, strict=True)], codes)

    def map(self, function: Callable[[Value], Other]) -> "Column[Other]":
        """Return the column of `function`'s results. It is called once for each distinct value."""
        results = Column.of(map(function, self.distinct))
        return Column(results.distinct, results.codes[self.codes])

    def array(self, function: Callable[[Value], Any] | None = None, dtype: Any = object) -> Any:
        """Return the values, or `function`'s results, as a numpy array."""
        values = map(function, self.distinct) if function else self.distinct
        return np.fromiter(values, dtype, len(self.distinct))[self.codes]

    def where(self, test: Callable[[Value], object]) -> np.ndarray:
        """Return a mask of the rows whose value passes the test."""
        return self.array(lambda value: bool(test(value)), bool)

    def holds(self, value: Value) -> np.ndarray:
        """Return a mask of the rows that hold this value."""
        return self.codes == (self.distinct.index(value) if value in self.distinct else -1)

    def equals(self, other: "Column[Value]") -> np.ndarray:
        """Return a mask of the rows in which both columns hold the same value."""
        ours, theirs = (self + other).codes.reshape(2, -1)
        return ours == theirs

    def counts(self) -> Counter[Value]:
        """Return how often each value occurs."""
        return Counter(dict(zip(self.distinct, np.bincount(self.codes).tolist(), strict=True)))

    def first_rows(self) -> np.ndarray:
        """Return the row in which each distinct value first occurs."""
        return _first_rows(self.codes, len(self.distinct))

    def ranks(self) -> np.ndarray:
        """Return the place of each row's value among the sorted distinct values."""
        distinct: list[Any] = self.distinct
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
        return np.argsort(order)[self.codes]

    def index(self, value: Any, *limits: int) -> int:
        if limits:
            return super().index(value, *limits)
        return int(np.argmax(self.codes == self.distinct.index(value)))

    def count(self, value: Any) -> int:
        return int(np.count_nonzero(self.holds(value)))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.array().tolist())

    def __contains__(self, value: object) -> bool:
        return value in self.distinct

    @overload
    def __getitem__(self, rows: int) -> Value: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Column[Value]": ...
    def __getitem__(self, rows: int | slice | np.ndarray) -> "Value | Column[Value]":
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.sum() == len(self):
            return self
        if isinstance(rows, slice | np.ndarray):
            return Column.coded(self.distinct, self.codes[rows])
        return self.distinct[self.codes[rows]]

    def __add__(self, other: Iterable[Value]) -> "Column[Value]":
        below = Column.of(other)
        if below.distinct == self.distinct:
            return Column(self.distinct, np.concatenate([self.codes, below.codes]))
        both = Column.of(self.distinct + below.distinct)
        codes = both.codes[len(self.distinct) :][below.codes]
        return Column(both.distinct, np.concatenate([self.codes, codes]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Column | list):
            return NotImplemented
        other = Column.of(other)
        return self.distinct == other.distinct and np.array_equal(self.codes, other.codes)

    def __repr__(self) -> str:
        return f"Column({len(self):,} rows of {self.distinct[:5]})"


def _first_rows(codes: np.ndarray, count: int) -> np.ndarray:
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def _in_order_of_rows(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows in which a code is new, and the codes numbered in that order."""
    first = _first_rows(codes, count)
    first = np.sort(first[first < len(codes)])
    renumbered = np.empty(count, np.intp)
    renumbered[codes[first]] = np.arange(len(first))
    return first, renumbered[codes]


def _follows_from(values: np.ndarray, codes: np.ndarray, count: int) -> bool:
    """Tell whether rows with one code always have one value."""
    of_code = np.empty(count, values.dtype)
    of_code[codes] = values
    return np.array_equal(of_code[codes], values)


def _of_array(numbers: np.ndarray) -> Column[Any]:
    distinct = np.unique(numbers)
    return Column(distinct.tolist(), distinct.searchsorted(numbers))
