"""Convolutions made ready for inference."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch.backends import mkldnn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

Layer = Callable[[torch.Tensor], torch.Tensor]


def folded(source: Any, norm: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the kernel and bias that do a convolution and the batch norm after it at once."""
    both = fuse_conv_bn_eval(source, norm)
    return both.weight.detach(), both.bias.detach()


def convolution(
    kernel: torch.Tensor,
    bias: torch.Tensor | None = None,
    stride: int = 1,
    relu: bool = False,
    groups: int = 1,
) -> Layer:
    """Return a convolution that pads by half its kernel.

    On a CPU it calls oneDNN as torch's compiler does. `conv2d` would lay the kernel out afresh at
    each call, and on one thread it would pass over oneDNN for slower code on 1 x 1 kernels.
    """
    kernel = kernel.detach()
    padding, strides = [kernel.shape[2] // 2] * 2, [stride] * 2

    def plain(x: torch.Tensor) -> torch.Tensor:
        y = functional.conv2d(x, kernel, bias, strides, padding, groups=groups)
        return y.relu_() if relu else y

    if not (kernel.is_cpu and mkldnn.is_available()):
        return plain
    geometry = padding, strides, [1, 1], groups

    # The best layout depends on the input's shape, and a wrong one can be 40 times as slow.
    @lru_cache(maxsize=2)
    def packed(shape: torch.Size) -> torch.Tensor:
        return torch.ops.mkldnn._reorder_convolution_weight(kernel, *geometry, shape)

    return lambda x: torch.ops.mkldnn._convolution_pointwise(
        x, packed(x.shape), bias, *geometry, "relu" if relu else "none", [], ""
    )
