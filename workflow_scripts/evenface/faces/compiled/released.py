"""The released names of `products`, whose compiled loops torch's own now replace."""

import torch

ROWS = 6


class Products:
    """The products with matrices (count, inputs, outputs)."""

    def __init__(self, matrices: torch.Tensor) -> None:
        self._matrices = matrices

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        """From (rows, count, inputs) to (rows, count, outputs)."""
        return (x.transpose(0, 1) @ self._matrices).transpose(0, 1).contiguous()
