"""3 x 3 convolutions with a quarter of the multiplications, made of torch's own operations.

This is F(4 x 4, 3 x 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". As
polynomials, a tile and a kernel are multiplied at a few points, and the product is interpolated.
"""

import math
import threading
from functools import cache

import numpy as np
import torch
from torch.nn import functional

from evenface.faces import layers

POINTS = (0, 0.625, -0.625, 1.5, -1.5)
"""With infinity, the six points. They round far less than the usual 0, 1, -1, 2 and -2."""

TILE, WINDOW = 4, 6
MIN_TILES = 16
"""For fewer, reading a kernel of four times the size costs more than is saved."""


def _at_points(terms: int) -> np.ndarray:
    """Return what takes a polynomial's coefficients to its values."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _both_sides(matrix: np.ndarray) -> torch.Tensor:
    """Return the matrix that does the same along both sides of a flattened square."""
    return torch.tensor(np.kron(matrix, matrix))


# Lagrange's denominators go with the kernel, in float64. The others are then exact in float32.
_DIVISORS = np.array([[math.prod(p - q for q in POINTS if q != p)] for p in POINTS] + [[1]])
_KERNEL = _both_sides(_at_points(3) / _DIVISORS)
_INPUT = _both_sides((np.linalg.inv(_at_points(WINDOW)).T * _DIVISORS).round(12)).float()
_OUTPUT = _both_sides(_at_points(TILE).T).float()


def _pays() -> bool:
    """With AVX-512, multiplying is so quick that moving the tiles takes what it would save."""
    return torch.backends.cpu.get_cpu_capability() == "AVX2"


def convolution(kernel: torch.Tensor, bias: torch.Tensor, stride: int) -> layers.Layer:
    """Return `layers.convolution` with a ReLU, or its equal in the cases where that is quicker."""
    direct = layers.convolution(kernel, bias, stride, relu=True)
    outputs, inputs, side, _ = kernel.shape
    if (side, stride) != (3, 1) or not (kernel.is_cpu and _pays()):
        return direct

    turn, points = threading.Lock(), WINDOW**2

    @cache
    def at_each_point() -> layers.Layer:
        values = _KERNEL @ kernel.permute(2, 3, 0, 1).reshape(side * side, -1).double()
        return layers.convolution(values.float().view(-1, inputs, 1, 1), groups=points)

    def forward(x: torch.Tensor) -> torch.Tensor:
        count, _, height, width = x.shape
        rows, columns = math.ceil(height / TILE), math.ceil(width / TILE)
        if rows * columns < MIN_TILES:
            return direct(x)
        with turn:  # or threads that arrive together would each make a copy
            multiply = at_each_point()
        margins = 0, 0, 1, columns * TILE - width + 1, 1, rows * TILE - height + 1
        padded = functional.pad(x.permute(0, 2, 3, 1), margins)
        windows = padded.unfold(1, WINDOW, TILE).unfold(2, WINDOW, TILE).movedim(3, 5)
        values = (_INPUT @ windows.reshape(-1, points, inputs)).reshape(count, rows, columns, -1)
        products = multiply(values.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        tiles = (_OUTPUT @ products.reshape(-1, points, outputs)).add_(bias).relu_()
        y = tiles.reshape(count, rows, columns, TILE, TILE, outputs).transpose(2, 3)
        y = y.reshape(count, rows * TILE, columns * TILE, outputs)
        return y[:, :height, :width].contiguous().permute(0, 3, 1, 2)

    return forward
