"""Made-up photos and random weights, which let a network run where its own are not at hand."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from evenface.faces.networks import deepface_zoo, magface
from evenface.faces.records import Model


def made_up_photo(seed: int, size: tuple[int, int] = (250, 250)) -> Image.Image:
    """Return coloured blotches with grain. By default it has an LFW photo's size and file size."""
    rng = np.random.default_rng(seed)
    blotches = Image.fromarray(rng.integers(256, size=(12, 12, 3), dtype=np.uint8))
    pixels = np.asarray(blotches.resize(size, Image.Resampling.BICUBIC))
    return Image.fromarray((pixels + rng.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8))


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
            if (variance := norm.running_var) is not None:
                variance.add_(0.1 * variance.mean())
    return network.eval()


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
    photos = [made_up_photo(seed, model.shape[::-1]) for seed in range(100, 103)]
    crops = np.stack([np.asarray(photo) for photo in photos])
    sample = torch.tensor((crops - model.mean) / model.std).float().permute(0, 3, 1, 2)
    state = randomised(network, sample).state_dict()
    if model.module == "magface":
        state = {f"features.module.{name}": value for name, value in state.items()}
        state = {"epoch": 25, "state_dict": state | {"fc.weight": torch.ones(512, 7)}}
    torch.save(state, file)
    return file
