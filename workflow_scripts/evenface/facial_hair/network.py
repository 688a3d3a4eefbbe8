"""A timm backbone with 22 outputs, and the record of what it expects."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import try_to_load_from_cache
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from evenface.errors import InputError, suggest
from evenface.faces.compute import prepare_torch
from evenface.faces.embed import BATCH_SIZES
from evenface.faces.memory import Halving
from evenface.facial_hair.attributes import ATTRIBUTES
from evenface.facial_hair.framing import Framing
from evenface.facial_hair.photos import Crop
from evenface.facial_hair.settings import Variant


@dataclass(frozen=True)
class Record:
    """The network takes (RGB - mean) / std, for pixels from 0 to 255, at `size` x `size`."""

    backbone: str
    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    framing: Framing
    logit_threshold: float
    crop: Crop = None
    """The part of a framed photo that it sees."""
    mirror: bool | None = None
    """Whether a photo's logits are the mean of its own and its mirror image's."""
    temperature: float | None = None
    """Of the softmax over the beard areas. Without one, their confidences are raw sigmoids."""
    blocks: int | None = None
    """How many of a vision transformer's blocks it has, if it was cut short."""


def published_config(backbone: str) -> Any:
    """Return timm's record of a backbone, or raise `InputError` if it has no such one."""
    if not timm.is_model(backbone):
        raise InputError(
            f"timm has no backbone '{backbone}'. {suggest(backbone, timm.list_models())}"
        )
    try:
        return timm.get_pretrained_cfg(backbone) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        raise InputError(f"The backbone '{backbone}' is unknown: {error}") from error


def build(backbone: str, size: int, blocks: int | None = None, **options: Any) -> nn.Module:
    """Return the backbone with random weights, unless timm's `options` say otherwise.

    With `blocks`, a vision transformer ends after so many. Its head then reads the mean of the
    patches, since the class token was pretrained to sum up the photo only after the last block.
    """
    if published_config(backbone).fixed_input_size:
        options["img_size"] = size
    network = timm.create_model(backbone, num_classes=len(ATTRIBUTES), **options)
    if blocks:
        transformer = _transformer(network, "blocks", blocks)
        del transformer.blocks[blocks:]
        transformer.global_pool = "avg"
    return network


def _transformer(network: nn.Module, key: str, blocks: int) -> VisionTransformer:
    """Return the network if it is a vision transformer with as many blocks as `key` needs."""
    if not isinstance(network, VisionTransformer) or network.attn_pool is not None:
        raise InputError(
            f"`{key}` is for a plain vision transformer, such as vit_small_patch14_dinov2. "
            "Remove it, or change the `backbone`."
        )
    if blocks > len(network.blocks):
        raise InputError(f"`{key}` is {blocks}, but there are {len(network.blocks)}. Lower it.")
    return network


def starting_point(settings: Variant, weights_dir: Path) -> nn.Module:
    """Return a variant's network before training, downloading pretrained weights if need be."""
    network = _initial(settings, weights_dir)
    if frozen := settings.frozen_blocks:
        transformer = _transformer(network, "frozen_blocks", frozen)
        # With nothing to learn below them, the frozen blocks need no backward pass.
        transformer.requires_grad_(False)
        for part in transformer.blocks[frozen:], transformer.norm, transformer.fc_norm:
            part.requires_grad_(True)
        transformer.head.requires_grad_(True)
    return network


def _initial(settings: Variant, weights_dir: Path) -> nn.Module:
    backbone, size, blocks = settings.backbone, settings.size, settings.blocks
    if not settings.pretrained:
        return build(backbone, size, blocks)
    hub = published_config(backbone).hf_hub_id
    local_file = weights_dir / f"{backbone}.safetensors"
    # Left to itself, timm asks the hub for a newer file at every start.
    file = (
        str(local_file)
        if local_file.is_file()
        else hub and try_to_load_from_cache(hub, "model.safetensors")
    )
    overlay = {"file": file, "custom_load": False} if isinstance(file, str) and file else None
    try:
        return build(backbone, size, blocks, pretrained=True, pretrained_cfg_overlay=overlay)
    except InputError:
        raise
    except Exception as error:  # the hub's client, safetensors and torch each raise their own
        source = f"Save model.safetensors from https://huggingface.co/{hub} as {local_file}, or set"
        raise InputError(
            f"The pretrained weights of {backbone} cannot be loaded ({str(error)[:300]}). "
            f"{source if hub else 'Set'} `pretrained: false`."
        ) from error


class Classifier(nn.Module):
    """A network with its record, on a device."""

    def __init__(self, network: nn.Module, record: Record, device: str) -> None:
        super().__init__()
        prepare_torch()
        self.record, self.device, self.batch_size = record, device, BATCH_SIZES[device]
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._mean, self._std = torch.tensor([record.mean, record.std], device=device).float()
        self._parts = Halving(self.batch_size)
        self._turn = threading.Lock() if device == "cuda" else nullcontext()
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        """Return logits for RGB bytes (photos, size, size, 3) that are on the device."""
        return self.network(((pixels - self._mean) / self._std).permute(0, 3, 1, 2)).float()

    def logits(self, pixels: np.ndarray) -> np.ndarray:
        """Return logits that do not depend on a photo's neighbours. Threads may call it at once."""
        nothing = np.empty((0, len(ATTRIBUTES)), np.float32)
        result = np.concatenate([nothing, *self._parts.map(self._batch, pixels)])
        if not np.isfinite(result).all():
            raise InputError(
                "The facial-hair classifier gives outputs that are not finite. "
                "Train it with a lower `learning_rate`, or with `precision: float32`."
            )
        return result

    def _batch(self, part: np.ndarray, size: int) -> np.ndarray:
        full = np.resize(part, (size, *part.shape[1:]))
        with self._turn, torch.inference_mode():
            pixels = torch.from_numpy(full).to(self.device)
            logits = self(pixels)
            if self.record.mirror:
                logits = (logits + self(pixels.flip(2))) / 2
            return logits[: len(part)].cpu().numpy()
