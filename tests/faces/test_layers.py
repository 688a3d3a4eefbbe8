import pytest
import torch
from torch import nn

from benchmarks.face_inputs import randomised
from evenface.faces.detectors import retinaface_resnet


@pytest.mark.parametrize("has_onednn", [True, False], ids=["oneDNN", "as on a GPU"])
@pytest.mark.parametrize(("side", "stride"), [(1, 1), (7, 2), (3, 1)])
def test_a_folded_convolution_equals_torch_s_layers(side, stride, has_onednn, monkeypatch):
    if not has_onednn:
        monkeypatch.setattr(retinaface_resnet.mkldnn, "is_available", lambda: False)
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.randn(2, 10, height, 12, generator=generator) for height in (8, 9, 20, 8)]
    source = nn.Conv2d(10, 10, side, stride, side // 2)
    plain = randomised(nn.Sequential(source, nn.BatchNorm2d(10), nn.ReLU()), inputs[0])
    fast = retinaface_resnet.convolution(*retinaface_resnet.folded(*plain[:2]), stride, relu=True)
    for x in inputs:
        torch.testing.assert_close(fast(x), plain(x))
