"""The released names of `winograd` and `products`, whose compiled loops torch's own now replace."""

import torch

from evenface.faces import layers

POINTS, TILE, WINDOW, MIN_TILES, ROWS = (1, 0, -1, 0.5, -2), 4, 6, 16, 6


def convolution(kernel: torch.Tensor, bias: torch.Tensor, stride: int) -> layers.Layer:
    """Return `layers.convolution` with a ReLU."""
    return layers.convolution(kernel, bias, stride, relu=True)


class Products:
    """The products with matrices (count, inputs, outputs)."""

    def __init__(self, matrices: torch.Tensor) -> None:
        self._matrices = matrices

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        """From (rows, count, inputs) to (rows, count, outputs)."""
        return (x.transpose(0, 1) @ self._matrices).transpose(0, 1).contiguous()
