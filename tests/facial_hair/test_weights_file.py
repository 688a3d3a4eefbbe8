import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from evenface.errors import InputError
from evenface.facial_hair.weights_file import load_classifier, read_tensors, write_tensors

pytestmark = pytest.mark.slow


def test_a_checkpoint_in_the_authors_layout_gives_torchvisions_logits(tmp_path):
    torch.manual_seed(0)
    network = torchvision.models.resnet50(num_classes=22).eval()
    state = {f"module.model.{name}": value for name, value in network.state_dict().items()}
    torch.save(state, tmp_path / "authors.pth")
    pixels = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 3), np.uint8)
    scaled = torchvision.transforms.functional.normalize(
        torch.tensor(pixels).permute(0, 3, 1, 2).float(), [125.3, 123.0, 113.9], [63.0, 62.1, 66.7]
    )
    found = load_classifier(tmp_path / "authors.pth", "cpu").logits(pixels)
    assert np.allclose(found, network(scaled).detach(), atol=1e-3)


def test_files_that_are_not_a_classifier_are_refused(trained, tmp_path):
    tensors, header = read_tensors(trained[0])
    write_tensors(tmp_path / "newer.safetensors", tensors, header | {"version": 3})
    save_file(tensors, tmp_path / "bare.safetensors")
    (tmp_path / "cut.safetensors").write_bytes(trained[0].read_bytes()[:5000])
    (tmp_path / "text.pth").write_text("<html>Sign in</html>")
    torch.save(torch.nn.Linear(1, 1), tmp_path / "whole.pth")
    torch.save(tensors, tmp_path / "other.pth")
    for name, message in {
        "newer.safetensors": "format version 3",
        "bare.safetensors": "no facial-hair classifier",
        "cut.safetensors": "is damaged",
        "text.pth": "not a plain state dict",
        "whole.pth": "not a plain state dict",
        "other.pth": "does not fit a resnet50",
        "absent.pth": "do not exist",
    }.items():
        with pytest.raises(InputError, match=message):
            load_classifier(tmp_path / name, "cpu")
