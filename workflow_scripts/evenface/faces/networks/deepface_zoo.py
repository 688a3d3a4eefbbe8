"""The networks of deepface's torch back end, driven in batches."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from torch import nn

from evenface.faces.checkpoints import load_checkpoint
from evenface.faces.networks import TorchNetwork
from evenface.faces.records import Model

PACKAGE = "deepface.models.facial_recognition.pytorch"
ARCHITECTURES: dict[str, tuple[str, str, dict[str, int]]] = {
    "arcface": ("ArcFace", "ArcFaceModel", {}),
    "deepid": ("DeepID", "DeepIdNet", {}),
    "facenet128": ("Facenet", "InceptionResNetV1", {"dimension": 128}),
    "facenet512": ("Facenet", "InceptionResNetV1", {"dimension": 512}),
    "fb": ("FbDeepFace", "DeepFaceNet", {}),
    "ghostfacenet": ("GhostFaceNet", "GhostFaceNetV1", {}),
    "openface": ("OpenFace", "OpenFaceNet", {}),
    "vgg_face": ("VGGFace", "VggFaceBaseModel", {}),
}
"""Each network's module, class and arguments. One module imports most of deepface."""


def builder(model: Model) -> Callable[[], nn.Module]:
    """Return what makes the model's network, with untrained weights."""
    module, name, arguments = ARCHITECTURES[str(model.architecture)]
    return partial(getattr(import_module(f"{PACKAGE}.{module}"), name), **arguments)


def load(model: Model, weights: Path, device: str) -> TorchNetwork:
    """Return the network. VGG-Face's checkpoint is of a classifier, whose last layer is skipped."""
    network = load_checkpoint(builder(model), model.weights, weights, device)
    if model.architecture == "vgg_face":
        return import_module(f"{PACKAGE}.VGGFace").VggFaceDescriptor(network)
    return network
