"""Made-up photos and random weights, for timing and testing networks without outside data."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from evenface.faces.align import template_points
from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.networks import magface
from evenface.faces.stand_ins import made_up_photo as made_up_photo
from evenface.faces.stand_ins import random_checkpoint as random_checkpoint
from evenface.faces.stand_ins import randomised as randomised
from evenface.util.files import sha256

PHOTOS_VARIABLE = "EVENFACE_BENCH_PHOTOS"


def weights_folder() -> Path:
    """Return where real weights are looked for. No benchmark downloads any."""
    return Path(os.environ.get("EVENFACE_TEST_WEIGHTS", "weights"))


def photo_files(count: int, folder: Path) -> list[Path]:
    """Return JPEG files from the folder that the environment names, or else make some up."""
    if given := os.environ.get(PHOTOS_VARIABLE):
        found = sorted(Path(given).rglob("*.jpg"))
        if len(found) < count:
            raise SystemExit(f"{PHOTOS_VARIABLE} must name a folder of {count} .jpg files or more.")
        return found[:: len(found) // count][:count]
    files = [folder / f"{number}.jpg" for number in range(count)]
    for number, file in enumerate(files):
        made_up_photo(number).save(file)
    return files


def photo_table(files: list[Path]) -> pd.DataFrame:
    """Return what the detection stage takes."""
    names = [str(file) for file in files]
    return pd.DataFrame({"path": names, "file": names, "stamp": "-", "sha256": map(sha256, files)})


def face_table(files: list[Path]) -> pd.DataFrame:
    """Return what the embedding stage takes, with each face where LFW's are, a little tilted."""
    landmarks = template_points("arcface", 132) @ [[1, 0.05], [-0.05, 1]] + (63, 50)
    place = dict(zip([*LANDMARKS, *BOX], [*landmarks.ravel(), 77, 60, 173, 190], strict=True))
    return photo_table(files).assign(**place)


def retinaface_seeing(faces: dict[int, tuple[tuple[float, float], float]]) -> nn.Module:
    """Return retina-face's network, made to do all of its work and then report just these faces.

    `faces` gives, for a level's stride, a face's centre and side in pixels of the network's input.
    """
    from retinaface.model.retinaface_pth_model import RetinaFace

    from evenface.faces.detectors.retinaface_resnet import ANCHOR_SIDES, FIRST_CENTRE

    def plant(stride: int, head: nn.Module, features: object, maps: list[torch.Tensor]) -> None:
        classes, boxes, points = maps
        classes.zero_()
        if stride in faces:
            (centre, side), anchor = faces[stride], ANCHOR_SIDES[stride][0]
            shift = (np.array(centre) - FIRST_CENTRE) / anchor
            landmarks = shift + (template_points("arcface", 1) - 0.5) * side / anchor
            classes[:, 2, 0, 0] = 0.99
            boxes[:, :4, 0, 0] = torch.tensor([*shift, *[np.log(side / anchor)] * 2])
            points[:, :10, 0, 0] = torch.tensor(landmarks.ravel())

    network = RetinaFace()
    for stride in ANCHOR_SIDES:
        getattr(network, f"face_rpn_stride{stride}").register_forward_hook(partial(plant, stride))
    return network


def random_onnx(file: Path) -> Path:
    """Save an iResNet-100 with random weights as ONNX. This needs the `onnx` package."""
    import_module("onnx")
    sample = torch.randn(3, 3, 112, 112, generator=torch.Generator().manual_seed(0))
    network = randomised(magface.iresnet100(), sample)
    axes = {"input_names": ["images"], "dynamic_axes": {"images": {0: "batch"}}}
    torch.onnx.export(network, (sample,), file, dynamo=False, **axes)
    return file
