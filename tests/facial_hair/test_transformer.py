"""A vision transformer that is cut short, and of which only the top is trained."""

from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from evenface.errors import InputError
from evenface.facial_hair.checkpoint import Checkpoint
from evenface.facial_hair.weights_file import load_classifier, read_tensors
from tests.facial_hair.toy import SIDE, fit

pytestmark = pytest.mark.slow

SHORT = {"backbone": "test_vit", "blocks": 3, "frozen_blocks": 2}


def test_only_the_blocks_above_the_frozen_ones_learn(small, tmp_path):
    whole = timm.create_model("test_vit", img_size=SIDE)
    start = whole.state_dict()
    save_file(start, tmp_path / "test_vit.safetensors")
    weights, *_ = fit(small, tmp_path, pretrained=True, **SHORT)
    state, header = read_tensors(weights)
    learnt = {name for name in state if not torch.equal(state[name], start[name])}
    assert learnt == {name for name in start if name.startswith(("blocks.2.", "norm.", "head."))}
    assert header["version"] == 2

    # The saved classifier is timm's own features after three blocks, averaged over the patches.
    whole.reset_classifier(len(state["head.bias"]))
    whole.load_state_dict(start | state)
    classifier = load_classifier(weights, "cpu")
    pixels = np.random.default_rng(0).integers(0, 256, (2, SIDE, SIDE, 3), np.uint8)
    scaled = (pixels - classifier.record.mean) / classifier.record.std
    with torch.inference_mode():
        photos = torch.tensor(scaled).float().permute(0, 3, 1, 2)
        [patches] = whole.eval().get_intermediate_layers(photos, [2], reshape=True, norm=True)
        expected = whole.head(patches.mean(dim=(2, 3)))
    np.testing.assert_allclose(classifier.logits(pixels), expected, atol=1e-5)


def test_a_stopped_training_with_frozen_blocks_ends_as_an_unbroken_one(
    small, tmp_path, monkeypatch
):
    variant, save = replace(small, **SHORT), Checkpoint.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        fit(variant, tmp_path)
    monkeypatch.undo()
    resumed, unbroken = (fit(variant, folder)[0] for folder in (tmp_path, tmp_path / "unbroken"))
    assert resumed.read_bytes() == unbroken.read_bytes()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"blocks": 2}, "`blocks` is for a plain vision transformer"),
        ({"frozen_blocks": 2}, "`frozen_blocks` is for a plain vision transformer"),
        (SHORT | {"blocks": 7}, "`blocks` is 7, but there are 6"),
        (SHORT | {"frozen_blocks": 4}, "`frozen_blocks` is 4, but there are 3"),
    ],
)
def test_blocks_that_a_backbone_lacks_are_refused(small, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        fit(small, tmp_path, **changes)
