"""A prepared backbone lets training start with no hub."""

import pytest
import timm
import torch
from safetensors.torch import save_file

from evenface.errors import InputError
from evenface.facial_hair.network import starting_point
from evenface.facial_hair.settings import Variant
from evenface.workflow.steps import fetch_backbone
from evenface.workflow.steps.fetch_backbone import FetchBackbone


def test_training_starts_from_the_fetched_backbone(tmp_path, monkeypatch):
    published = timm.create_model("test_resnet").state_dict()
    save_file(published, tmp_path / "hub.safetensors")
    on_the_hub = {("timm/test_resnet.r160_in1k", "model.safetensors"): tmp_path / "hub.safetensors"}
    monkeypatch.setattr(fetch_backbone, "hf_hub_download", lambda *name: on_the_hub.pop(name))
    for _ in range(2):  # the hub answers once
        fetch_backbone.run(FetchBackbone(backbone="test_resnet", weights_dir=tmp_path / "weights"))
    variant = Variant(backbone="test_resnet", size=32)
    started = starting_point(variant, tmp_path / "weights").state_dict()
    assert torch.equal(started["layer1.0.conv1.weight"], published["layer1.0.conv1.weight"])
    with pytest.raises(InputError, match=r"Save model\.safetensors from .*resnet18.* as "):
        fetch_backbone.run(FetchBackbone(backbone="resnet18", weights_dir=tmp_path / "weights"))
