"""dlib's face network in torch, read from dlib's own weights file."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from evenface.faces.networks import TorchNetwork
from evenface.faces.records import Model

WIDTHS = (32, 32, 32, 64, 64, 64, 64, 128, 128, 128, 256, 256, 256, 256)
HALVING_BLOCKS = (4, 8, 11, 14)
DIMENSIONS = 128


class Block(nn.Module):
    """Two convolutions and a skip. dlib adds unequal shapes by padding their ends with zeros."""

    def __init__(self, inputs: int, outputs: int, halves: bool) -> None:
        super().__init__()
        self.halves = halves
        stride, padding = (2, 0) if halves else (1, 1)
        self.first = nn.Conv2d(inputs, outputs, 3, stride=stride, padding=padding)
        self.second = nn.Conv2d(outputs, outputs, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.second(self.first(x).relu_())
        if self.halves:
            x = functional.avg_pool2d(x, 2)
            shape = [max(sizes) for sizes in zip(x.shape, y.shape, strict=True)]
            x, y = _pad_to(x, shape), _pad_to(y, shape)
        return y.add_(x).relu_()


def _pad_to(x: torch.Tensor, shape: list[int]) -> torch.Tensor:
    _, channels, height, width = (n - m for n, m in zip(shape, x.shape, strict=True))
    return functional.pad(x, (0, width, 0, height, 0, channels))


def load(model: Model, weights: Path, device: str) -> TorchNetwork:
    """Return the network, with each affine layer folded into the convolution before it."""
    blocks = [
        Block(inputs, outputs, number in HALVING_BLOCKS)
        for number, (inputs, outputs) in enumerate(zip((32, *WIDTHS), WIDTHS, strict=False), 1)
    ]
    head = nn.Linear(WIDTHS[-1], DIMENSIONS, bias=False)
    stem = [nn.Conv2d(3, WIDTHS[0], 7, stride=2), nn.MaxPool2d(3, stride=2), nn.ReLU(inplace=True)]
    network = nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)
    network.requires_grad_(False)
    content = weights.read_bytes()
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    parameters = zip(
        layers, _tensors(content, b"con_4"), _tensors(content, b"affine_"), strict=True
    )
    for layer, convolution, affine in parameters:
        kernel, bias = convolution.split([layer.weight.numel(), layer.out_channels])
        gamma, beta = affine.chunk(2)
        layer.weight.copy_(kernel.view(layer.weight.shape) * gamma.view(-1, 1, 1, 1))
        layer.bias = nn.Parameter(bias * gamma + beta, requires_grad=False)
    (matrix,) = _tensors(content, b"fc_2", skip=2)
    head.weight.copy_(matrix.view(WIDTHS[-1], DIMENSIONS).T)
    return network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def _tensors(content: bytes, tag: bytes, skip: int = 0) -> Iterator[torch.Tensor]:
    """Yield, flat, the tensor that follows each `tag` after `skip` integers.

    An integer is a byte whose low four bits count the little-endian bytes after it. A string is
    its length and its bytes. A tensor is a version, four dimensions and float32 values.
    """
    for match in re.finditer(re.escape(bytes([1, len(tag)]) + tag), content):
        position, integers = match.end(), []
        for _ in range(skip + 5):
            end = position + 1 + (content[position] & 0x0F)
            integers.append(int.from_bytes(content[position + 1 : end], "little"))
            position = end
        yield torch.tensor(np.frombuffer(content, "<f4", math.prod(integers[-4:]), position))
