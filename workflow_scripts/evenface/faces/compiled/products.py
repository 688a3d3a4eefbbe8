"""Many small matrix products whose right sides are fixed, and too large for the cache.

BLAS would first wait for each right side to arrive from memory, and then copy it. Here they are
laid out once in the order of use, and the next part is fetched while one is multiplied.
"""

import math

import numpy as np
import torch
from numba import njit

from evenface.faces.compiled.lanes import LANES, fetch, load, multiply_add, pointer, spread, store

ROWS = 6
"""The rows that are computed at once."""


class PackedMatrices:
    """The products with matrices (count, inputs, outputs), whose outputs come in sixteens."""

    def __init__(self, matrices: torch.Tensor) -> None:
        self._parts = matrices.unflatten(2, (-1, LANES)).transpose(1, 2).contiguous().numpy()

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        """From (rows, count, inputs) to (rows, count, outputs), for at least `ROWS` rows."""
        count, parts, inputs, _ = self._parts.shape
        if x.shape[1:] != (count, inputs) or len(x) < ROWS:
            raise ValueError(f"Rows of shape {tuple(x.shape)} do not fit the matrices.")
        out = torch.empty(len(x), count, parts * LANES)
        _multiply(x.contiguous().numpy(), self._parts, out.numpy())
        return out


@njit(nogil=True)
def _multiply(left: np.ndarray, right: np.ndarray, products: np.ndarray) -> None:
    x, weights, out = pointer(left), pointer(right), pointer(products)
    rows, count, outputs = products.shape
    inputs = left.shape[2]
    read, write, size = count * inputs, count * outputs, inputs * LANES
    pace = math.ceil(LANES / math.ceil(rows / ROWS))
    for matrix in range(count):
        for column in range(0, outputs, LANES):
            part = (matrix * outputs + column) * inputs
            ahead = part + size
            for first in range(0, rows, ROWS):
                row = min(first, rows - ROWS)  # the last rows may overlap those before them
                start = row * read + matrix * inputs
                a = b = c = d = e = f = spread(0)
                for k in range(inputs):
                    fetch(weights, ahead)
                    ahead += pace
                    kernel, at = load(weights, part + k * LANES), start + k
                    a = multiply_add(spread(x[at]), kernel, a)
                    b = multiply_add(spread(x[at + read]), kernel, b)
                    c = multiply_add(spread(x[at + 2 * read]), kernel, c)
                    d = multiply_add(spread(x[at + 3 * read]), kernel, d)
                    e = multiply_add(spread(x[at + 4 * read]), kernel, e)
                    f = multiply_add(spread(x[at + 5 * read]), kernel, f)
                for n, total in enumerate((a, b, c, d, e, f)):
                    store(out, (row + n) * write + matrix * outputs + column, total)


Products = PackedMatrices  # its released name
