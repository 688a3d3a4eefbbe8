import numpy as np
import pytest
import torch
from torch.nn import functional

from evenface.faces import layers, winograd


@pytest.fixture(autouse=True)
def _on_any_processor(monkeypatch):
    monkeypatch.setattr(winograd, "_pays", lambda: True)


def layer(inputs, outputs, side=3):
    return torch.randn(outputs, inputs, side, side) / (side * inputs**0.5), torch.randn(outputs)


def plain(x, kernel, bias):
    return functional.conv2d(x.double(), kernel.double(), bias.double(), padding=1).relu()


@pytest.mark.parametrize("seed", range(20))
def test_tiles_give_the_convolution_for_maps_of_any_size(seed, monkeypatch):
    monkeypatch.setattr(winograd, "MIN_TILES", 1)
    torch.manual_seed(seed)
    highest = 4, 23, 23, 80, 80
    count, height, width, inputs, outputs = (
        np.random.default_rng(seed).integers(1, highest).tolist()
    )
    x, weights = torch.randn(count, inputs, height, width), layer(inputs, outputs)
    if seed % 2:
        x = x.contiguous(memory_format=torch.channels_last)
    found = winograd.convolution(*weights, 1)(x)
    assert (found - plain(x, *weights)).abs().max() < 5e-5
    assert not torch.equal(found, layers.convolution(*weights, relu=True)(x))


@pytest.mark.parametrize(
    ("side", "stride", "size", "pays"),
    [(1, 1, 20, True), (3, 2, 20, True), (3, 1, 8, True), (3, 1, 20, False)],
)
def test_other_layers_and_processors_get_the_direct_one(side, stride, size, pays, monkeypatch):
    monkeypatch.setattr(winograd, "_pays", lambda: pays)
    torch.manual_seed(0)
    x, weights = torch.randn(1, 16, size, size), layer(16, 16, side)
    found = winograd.convolution(*weights, stride)(x)
    assert torch.equal(found, layers.convolution(*weights, stride, relu=True)(x))
