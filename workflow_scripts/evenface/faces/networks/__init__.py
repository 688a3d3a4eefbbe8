"""Face networks. Each module has `load(model, weights, device) -> Network`."""

from collections.abc import Callable

import torch

Network = Callable[[torch.Tensor], torch.Tensor]
"""From scaled crops (n, 3, height, width) on the device to vectors (n, d). Threads share it."""
