import numpy as np
import pytest
import torch
from torch.nn import functional

from evenface.faces.compiled import winograd


def layer(inputs, outputs, side=3):
    return torch.randn(outputs, inputs, side, side) / (side * inputs**0.5), torch.randn(outputs)


def plain(x, kernel, bias, stride=1):
    padding = kernel.shape[2] // 2
    return functional.conv2d(x.double(), kernel.double(), bias.double(), stride, padding).relu()


@pytest.mark.parametrize("seed", range(20))
def test_tiles_give_the_convolution_for_maps_of_any_size(seed, monkeypatch):
    monkeypatch.setattr(winograd, "MIN_TILES", 0)
    monkeypatch.setattr(winograd.layers, "convolution", lambda *_, relu: pytest.fail)
    torch.manual_seed(seed)
    count, height, width, a, b = np.random.default_rng(seed).integers(1, (4, 23, 23, 6, 6)).tolist()
    x, weights = torch.randn(count, 16 * a, height, width), layer(16 * a, 16 * b)
    if seed % 2:
        x = x.contiguous(memory_format=torch.channels_last)
    assert (winograd.convolution(*weights, 1)(x) - plain(x, *weights)).abs().max() < 5e-5


@pytest.mark.parametrize(
    ("inputs", "outputs", "side", "stride", "size"),
    [
        (3, 16, 3, 1, 20),
        (16, 20, 3, 1, 20),
        (16, 16, 1, 1, 20),
        (16, 16, 3, 2, 20),
        (16, 16, 3, 1, 8),
    ],
)
def test_other_layers_are_left_to_torch(inputs, outputs, side, stride, size, monkeypatch):
    monkeypatch.delattr(winograd, "_transform")
    torch.manual_seed(0)
    x, weights = torch.randn(1, inputs, size, size), layer(inputs, outputs, side)
    found = winograd.convolution(*weights, stride)(x)
    torch.testing.assert_close(found, plain(x, *weights, stride).float())
