"""facenet-pytorch's Inception-ResNet."""

from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1

from evenface.faces.checkpoints import load_checkpoint
from evenface.faces.networks import TorchNetwork
from evenface.faces.records import Model


def load(model: Model, weights: Path, device: str) -> TorchNetwork:
    """Return the network."""
    return load_checkpoint(InceptionResnetV1, model.weights, weights, device, _without_classifier)


def _without_classifier(state: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: value for name, value in state.items() if not name.startswith("logits.")}
