"""Face networks. Each module has `load(model, weights, device)`.

That returns an `Exported` network, or else a `TorchNetwork`. Only the latter and the files of torch
need torch, so an ONNX file runs without it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from evenface.faces.records import Model

if TYPE_CHECKING:
    import torch

Network = Callable[[np.ndarray], np.ndarray]
"""From scaled float32 crops (n, 3, height, width) to float32 vectors (n, d). Threads share it."""
TorchNetwork = Callable[["torch.Tensor"], "torch.Tensor"]
"""The same, for tensors on the device."""


def scaled(pixels: np.ndarray, model: Model) -> np.ndarray:
    """Return what a network takes for crops (n, height, width, 3) in its order of channels."""
    # One value for each byte in a row of pixels: three alone would not fill a vector register.
    mean, std = np.array([model.mean, model.std], np.float32)[:, None].repeat(pixels.shape[2], 1)
    batch = pixels.astype(np.float32)
    batch -= mean
    batch /= std
    return batch.transpose(0, 3, 1, 2)
