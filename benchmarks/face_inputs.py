"""Made-up photos and random weights, for timing and testing networks without outside data."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import nn

from evenface.faces.align import template_points
from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.networks import deepface_zoo, magface
from evenface.faces.records import Model
from evenface.files import sha256

PHOTOS_VARIABLE = "EVENFACE_BENCH_PHOTOS"


def weights_folder() -> Path:
    """Return where real weights are looked for. No benchmark downloads any."""
    return Path(os.environ.get("EVENFACE_TEST_WEIGHTS", "weights"))


def made_up_photo(seed: int, size: tuple[int, int] = (250, 250)) -> Image.Image:
    """Return coloured blotches with grain. By default it has an LFW photo's size and file size."""
    rng = np.random.default_rng(seed)
    blotches = Image.fromarray(rng.integers(256, size=(12, 12, 3), dtype=np.uint8))
    pixels = np.asarray(blotches.resize(size, Image.Resampling.BICUBIC))
    return Image.fromarray((pixels + rng.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8))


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


@torch.no_grad()
def randomised(network: nn.Module, sample: torch.Tensor | None = None) -> nn.Module:
    """Give a network seeded weights under which its output depends on its input.

    torch's own initial values let the signal die away. Batch norms take their statistics from
    `sample`, which should be scaled as real input is.
    """
    generator = torch.Generator().manual_seed(0)
    pool = torch.randn(999_983, generator=generator)
    network.to_empty(device="cpu")
    for name, value in network.named_parameters():
        for part in value.view(-1).split(len(pool) // 2):
            start = int(torch.randint(len(pool) // 2, (), generator=generator))
            part.copy_(pool[start : start + len(part)])
        if value.ndim > 1:
            value.mul_((2 / value[0].numel()) ** 0.5)
        else:
            value.mul_(0.1).add_(0.5 if name.endswith("weight") else 0)
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)]
    network.eval()
    for norm in norms:
        norm.reset_running_stats()
        norm.train().momentum = 1
    if norms and sample is not None:
        network(sample)
        for norm in norms:  # a few samples give some channels almost no variance
            norm.running_var.add_(0.1 * norm.running_var.mean())
    return network.eval()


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


def random_checkpoint(model: Model, file: Path) -> Path:
    """Save random weights for a built-in torch model, laid out as its maker's file is."""
    if model.module == "deepface_zoo":
        build = deepface_zoo.builder(model)
    elif model.module == "facenet":
        from facenet_pytorch import InceptionResnetV1

        build = partial(InceptionResnetV1, classify=True, num_classes=7)
    else:
        build = magface.iresnet100
    with torch.device("meta"):
        network = build()
    crops = np.stack([made_up_photo(seed, model.shape[::-1]) for seed in range(100, 103)])
    sample = torch.tensor((crops - model.mean) / model.std).float().permute(0, 3, 1, 2)
    state = randomised(network, sample).state_dict()
    if model.module == "magface":
        state = {f"features.module.{name}": value for name, value in state.items()}
        state = {"epoch": 25, "state_dict": state | {"fc.weight": torch.ones(512, 7)}}
    torch.save(state, file)
    return file


def random_onnx(file: Path) -> Path:
    """Save an iResNet-100 with random weights as ONNX. This needs the `onnx` package."""
    import_module("onnx")
    sample = torch.randn(3, 3, 112, 112, generator=torch.Generator().manual_seed(0))
    network = randomised(magface.iresnet100(), sample)
    axes = {"input_names": ["images"], "dynamic_axes": {"images": {0: "batch"}}}
    torch.onnx.export(network, (sample,), file, dynamo=False, **axes)
    return file
