import numpy as np
import pytest
import torch
from torch.nn import functional

from evenface.faces.compiled import winograd
from evenface.faces.compiled.products import ROWS, PackedMatrices


def layer(inputs, outputs, side=3):
    return torch.randn(outputs, inputs, side, side) / (side * inputs**0.5), torch.randn(outputs)


def plain(x, kernel, bias, stride=1):
    padding = kernel.shape[2] // 2
    return functional.conv2d(x.double(), kernel.double(), bias.double(), stride, padding).relu()


@pytest.mark.parametrize("seed", range(20))
def test_tiles_give_the_convolution_for_maps_of_any_size(seed, monkeypatch):
    monkeypatch.setattr(winograd, "MIN_TILES", ROWS)
    monkeypatch.setattr(winograd.layers, "convolution", lambda *_, relu: pytest.fail)
    torch.manual_seed(seed)
    lowest, highest = (1, 5, 9, 1, 1), (4, 23, 23, 6, 6)
    count, height, width, a, b = np.random.default_rng(seed).integers(lowest, highest).tolist()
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


@pytest.mark.parametrize("rows", [6, 7, 11, 12, 100])
def test_products_equal_torch_s_and_a_row_s_place_changes_no_bit(rows):
    torch.manual_seed(rows)
    x, matrices = torch.randn(rows, 3, 21), torch.randn(3, 21, 32)
    found = PackedMatrices(matrices)(x)
    torch.testing.assert_close(found, torch.einsum("rmi,mio->rmo", x, matrices))
    assert torch.equal(PackedMatrices(matrices)(x.flip(0)), found.flip(0))


@pytest.mark.parametrize("shape", [(5, 3, 21), (6, 2, 21), (6, 3, 20)])
def test_rows_that_do_not_fit_are_refused(shape):
    with pytest.raises(ValueError, match="do not fit"):
        PackedMatrices(torch.ones(3, 21, 32))(torch.ones(shape))
