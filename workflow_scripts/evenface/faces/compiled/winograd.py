"""3 x 3 convolutions with a quarter of the multiplications.

This is F(4 x 4, 3 x 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". As
polynomials, a tile and a kernel are multiplied at a few points, and the product is interpolated.
"""

import math
import threading
from functools import cache

import numpy as np
import torch
from numba import njit
from torch.nn import functional

from evenface.faces import layers
from evenface.faces.compiled.lanes import LANES, Pointer, load, multiply_add, pointer, spread, store
from evenface.faces.compiled.products import PackedMatrices

POINTS = (1, 0, -1, 0.5, -2)
"""With infinity, the six points. They round less than the usual 0, 1, -1, 2 and -2."""

TILE, WINDOW = 4, 6
MIN_TILES = 16
"""For fewer, reading a kernel of four times the size costs more than is saved."""


def _at_points(terms: int) -> np.ndarray:
    """Return what takes a polynomial's coefficients to its values."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


_INPUT = np.ascontiguousarray(np.linalg.inv(_at_points(WINDOW)).T, np.float32)
_OUTPUT = np.ascontiguousarray(_at_points(TILE).T, np.float32)


def convolution(kernel: torch.Tensor, bias: torch.Tensor, stride: int) -> layers.Layer:
    """Return `layers.convolution` with a ReLU, or its equal in the cases where that is quicker."""
    direct = layers.convolution(kernel, bias, stride, relu=True)
    outputs, inputs, side, _ = kernel.shape
    if not kernel.is_cpu or (side, stride) != (3, 1) or inputs % LANES or outputs % LANES:
        return direct

    turn = threading.Lock()

    @cache
    def transformed() -> PackedMatrices:
        values = torch.tensor(np.kron(_at_points(3), _at_points(3)))
        taps = kernel.permute(2, 3, 1, 0).reshape(side * side, -1)
        return PackedMatrices((values @ taps.double()).float().view(-1, inputs, outputs))

    def forward(x: torch.Tensor) -> torch.Tensor:
        count, _, height, width = x.shape
        rows, columns = math.ceil(height / TILE), math.ceil(width / TILE)
        if rows * columns < MIN_TILES:
            return direct(x)
        margins = 0, 0, 1, columns * TILE - width + 1, 1, rows * TILE - height + 1
        padded = functional.pad(x.permute(0, 2, 3, 1), margins).contiguous()
        grid = count, rows, columns, WINDOW, WINDOW
        values = torch.empty(*grid, inputs)
        _transform(_INPUT, _tiles(padded, WINDOW), values)
        with turn:  # or threads that arrive together would each make a copy
            multiply = transformed()
        products = multiply(values.view(-1, WINDOW**2, inputs))
        products[:, 0] += bias  # the first point is 1, so this reaches each pixel of a tile once
        y = torch.empty(count, rows * TILE, columns * TILE, outputs)
        _transform(_OUTPUT, products.view(*grid, outputs), _tiles(y, TILE))
        return y.relu_()[:, :height, :width].contiguous().permute(0, 3, 1, 2)

    return forward


def _tiles(maps: torch.Tensor, side: int) -> torch.Tensor:
    """View (images, height, width, channels) as (images, rows, columns, side, side, channels)."""
    return maps.unfold(1, side, TILE).unfold(2, side, TILE).movedim(3, 5)


def _transform(matrix: np.ndarray, x: torch.Tensor, out: torch.Tensor) -> None:
    """Multiply every tile by the matrix, along both of its sides."""
    between = torch.empty(WINDOW, WINDOW, x.shape[5]).numpy()
    _both_sides(matrix, x.numpy(), x.stride(), between, out.numpy(), out.stride())


@njit(nogil=True)
def _both_sides(
    matrix: np.ndarray, x: np.ndarray, a: tuple, between: np.ndarray, out: np.ndarray, b: tuple
) -> None:
    source, half, target = pointer(x), pointer(between), pointer(out)
    channels = x.shape[5]
    line, mix = WINDOW * channels, (pointer(matrix), len(matrix), channels)
    for image, row, column in np.ndindex(x.shape[:3]):
        read = image * a[0] + row * a[1] + column * a[2]
        write = image * b[0] + row * b[1] + column * b[2]
        for j in range(WINDOW):
            _one_side(*mix, (source, read + j * a[4], a[3]), (half, j * channels, line))
        for i in range(len(matrix)):
            _one_side(*mix, (half, i * line, channels), (target, write + i * b[3], b[4]))


@njit
def _one_side(matrix: Pointer, rows: int, channels: int, read: tuple, write: tuple) -> None:
    """Make `rows` pixels of six. Each run of pixels is a pointer, a start and a step."""
    (x, start, step), (out, first, pace) = read, write
    for channel in range(0, channels, LANES):
        at = start + channel
        pixels = load(x, at), load(x, at + step), load(x, at + 2 * step)
        six = (*pixels, load(x, at + 3 * step), load(x, at + 4 * step), load(x, at + 5 * step))
        for i in range(rows):
            total = spread(0)
            for j in range(WINDOW):
                total = multiply_add(six[j], spread(matrix[i * WINDOW + j]), total)
            store(out, first + channel + i * pace, total)
