import pytest
import torch
from torch import nn

from benchmarks.face_inputs import randomised
from evenface.faces import layers


@pytest.mark.parametrize("has_onednn", [True, False], ids=["oneDNN", "as on a GPU"])
@pytest.mark.parametrize(("side", "stride"), [(1, 1), (7, 2), (3, 1)])
def test_a_folded_convolution_equals_torch_s_layers(side, stride, has_onednn, monkeypatch):
    if not has_onednn:
        monkeypatch.setattr(layers.mkldnn, "is_available", lambda: False)
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.randn(2, 10, height, 12, generator=generator) for height in (8, 9, 20, 8)]
    source = nn.Conv2d(10, 10, side, stride, side // 2)
    plain = randomised(nn.Sequential(source, nn.BatchNorm2d(10), nn.ReLU()), inputs[0])
    fast = layers.convolution(*layers.folded(*plain[:2]), stride, relu=True)
    for x in inputs:
        torch.testing.assert_close(fast(x), plain(x))


def test_the_released_paths_of_the_removed_loops_still_compute():
    from evenface.faces.compiled import products, winograd

    generator = torch.Generator().manual_seed(0)
    x, kernel, bias, rows, matrices = (
        torch.randn(shape, generator=generator)
        for shape in [(1, 16, 9, 8), (16, 16, 3, 3), (16,), (7, 3, 5), (3, 5, 16)]
    )
    expected = nn.functional.conv2d(x, kernel, bias, padding=1).relu()
    assert (winograd.convolution(kernel, bias, 1)(x) - expected).abs().max() < 1e-4
    expected = torch.einsum("rmi,mio->rmo", rows, matrices)
    torch.testing.assert_close(products.Products(matrices)(rows), expected)
