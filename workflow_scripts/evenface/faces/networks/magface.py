"""MagFace's iResNet-100. Layers have the names that they have in its makers' checkpoint."""

import re
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from evenface.faces.checkpoints import load_checkpoint
from evenface.faces.networks import TorchNetwork
from evenface.faces.records import Model

STAGES = ((64, 3), (128, 13), (256, 30), (512, 3))
"""Each stage's channels and blocks. Its first block halves the size, from 112 down to 7."""

EPSILON = 2e-5
BACKBONE = re.compile(r"(?:features\.module|module\.features)\.(.+)")

_norm = partial(nn.BatchNorm2d, eps=EPSILON)
_convolution = partial(nn.Conv2d, kernel_size=3, padding=1, bias=False)


class Block(nn.Module):
    """A residual block that normalises before, between and after its two convolutions."""

    def __init__(self, inputs: int, outputs: int, halves: bool) -> None:
        super().__init__()
        self.bn1, self.bn2, self.bn3 = _norm(inputs), _norm(outputs), _norm(outputs)
        self.conv1 = _convolution(inputs, outputs)
        self.conv2 = _convolution(outputs, outputs, stride=2 if halves else 1)
        self.prelu = nn.PReLU(outputs)
        skip = [nn.Conv2d(inputs, outputs, 1, 2, bias=False), _norm(outputs)] if halves else []
        self.downsample = nn.Sequential(*skip)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.prelu(self.bn2(self.conv1(self.bn1(x))))
        return self.bn3(self.conv2(y)) + self.downsample(x)


def iresnet100() -> nn.Module:
    """Return the network with untrained weights."""
    width = STAGES[0][0]
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=_convolution(3, width), bn1=_norm(width), prelu=nn.PReLU(width)
    )
    for number, (channels, blocks) in enumerate(STAGES, 1):
        rest = [Block(channels, channels, halves=False) for _ in range(blocks - 1)]
        layers[f"layer{number}"] = nn.Sequential(Block(width, channels, halves=True), *rest)
        width = channels
    layers.update(
        bn2=_norm(width),
        flatten=nn.Flatten(),
        fc=nn.Linear(width * 7 * 7, 512),
        features=nn.BatchNorm1d(512, eps=EPSILON),
    )
    return nn.Sequential(layers)


def load(model: Model, weights: Path, device: str) -> TorchNetwork:
    """Return the network. The length of its vector is its measure of a photo's quality."""
    return load_checkpoint(iresnet100, model.weights, weights, device, _backbone)


def _backbone(checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    matches = (
        (BACKBONE.fullmatch(name), value) for name, value in checkpoint["state_dict"].items()
    )
    return {match[1]: value for match, value in matches if match}
