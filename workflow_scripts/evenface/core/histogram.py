"""Distinct values with their summed weights, gathered a block at a time."""

import numpy as np

HELD = 1 << 12
"""The fewest values that are gathered before equal ones are merged."""


class Histogram:
    """Its memory grows with the number of distinct values, not with the number added."""

    def __init__(self, dtype: type = float) -> None:
        self._parts: list[tuple[np.ndarray, np.ndarray]] = [(np.empty(0, dtype), np.empty(0))]
        self._waiting = 0

    def add(self, values: np.ndarray, weights: np.ndarray) -> bool:
        """Take these in, and say whether enough had come since the last time to merge them."""
        if len(values):
            self._parts.append((values, weights))
            self._waiting += len(values)
        if due := self._waiting > max(HELD, len(self._parts[0][0])):
            self.merged()
        return due

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct values in rising order, and the weight of each."""
        if self._waiting:
            values, weights = map(np.concatenate, zip(*self._parts, strict=True))
            distinct, position = np.unique(values, return_inverse=True)
            self._parts, self._waiting = [(distinct, np.bincount(position, weights))], 0
        return self._parts[0]

    def keep(self, chosen: np.ndarray) -> None:
        """Forget all but those of the `merged` values that a mask selects."""
        values, weights = self.merged()
        self._parts = [(values[chosen], weights[chosen])]
