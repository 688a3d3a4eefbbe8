"""Each piece of code that can compute on a GPU, with a small input for any device."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

from evenface.calibrators import catalogue, simulated
from evenface.faces import onnx_runtime, stand_ins
from evenface.faces.decode import decode
from evenface.faces.demo_photos import portrait
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS, MODELS, Detector, Model, Weights
from evenface.faces.weights import packaged_copy
from evenface.facial_hair import logic, settings, training
from evenface.facial_hair.framing import FRAMINGS
from evenface.facial_hair.labels import Labelled
from evenface.facial_hair.network import Classifier, Record, build
from evenface.stats.all_pairs import products_on

FORWARD, TRAINED, HALF_PRECISION = 1e-3, 1e-2, 5e-2
"""The differences allowed. float32 sums depend on their order, and training magnifies that."""

SHORT_FITS = {"epochs": 2, "steps": 20, "rounds": 1, "dropout": 0.0}
"""By the end of a setting's name. Each device would drop other units."""


class DeviceParityCheck(NamedTuple):
    """`compute` takes a device. It cannot be run if something is `missing`."""

    name: str
    compute: Callable[[str], np.ndarray]
    weights: str = ""
    allowed: float = FORWARD
    missing: str = ""


def every(weights_dir: Path, scratch: Path) -> Iterator[DeviceParityCheck]:
    """Yield them all. Nothing is downloaded: torch's networks get random weights if need be."""
    networks: list[Detector | Model] = [*DETECTORS.values(), *MODELS.values()]
    for network in networks:
        file = _at_hand(network.weights, weights_dir) if network.weights else None
        kind: Callable[..., np.ndarray] = _detect if isinstance(network, Detector) else _embed
        compute = partial(kind, network, file, scratch)
        if file or not network.weights:
            yield DeviceParityCheck(network.name, compute, "real")
        elif network.module in ("onnx", "retinaface_mobilenet", "dlib_resnet"):
            yield DeviceParityCheck(
                network.name, compute, missing=f"no {weights_dir / network.weights.file}"
            )
        else:
            yield DeviceParityCheck(network.name, compute, "random")
    yield DeviceParityCheck("onnx_runtime", onnx_runtime.probe)
    yield DeviceParityCheck("torchscript", partial(_torchscript, scratch), "random")
    yield DeviceParityCheck("all_pairs", _all_pairs, allowed=1e-5)
    for name, entry in catalogue.CALIBRATORS.items():
        if entry.needs_torch:
            yield DeviceParityCheck(name, partial(_calibrate, name), "fitted", TRAINED)
    yield DeviceParityCheck("beard_classifier", _classify, "random")
    for name, precision in ("beard_training", "float32"), ("beard_training_mixed", "auto"):
        allowed = TRAINED if precision == "float32" else HALF_PRECISION
        yield DeviceParityCheck(name, partial(_train, precision, scratch), "fitted", allowed)


def _at_hand(weights: Weights, weights_dir: Path) -> Path | None:
    for folder in weights_dir, weights_dir / "downloads":
        if (folder / weights.file).is_file():
            return folder / weights.file
    return packaged_copy(weights)


def _random(name: str, scratch: Path, save: Callable[[Path], object]) -> Path:
    """Return a network's random weights. Only the latest are kept, since some are large."""
    if not (file := scratch / f"{name}.pth").exists():
        for earlier in scratch.glob("*.pth"):
            earlier.unlink()
        save(file)
    return file


def _portraits(height: int, width: int, count: int = 4) -> np.ndarray:
    faces = (decode(portrait(f"s{person + 1}/1.pgm")) for person in range(count))
    return np.stack([np.asarray(face.resize((width, height))) for face in faces])


def _detect(detector: Detector, file: Path | None, scratch: Path, device: str) -> np.ndarray:
    """Return every candidate's box and landmarks. Random weights give one for each anchor."""
    images = np.pad(_portraits(112, 96, 2), [(0, 0), (24, 24), (32, 32), (0, 0)])
    module = import_module(f"evenface.faces.detectors.{detector.module}")
    if detector.weights and not file:
        sample = torch.tensor(images).float()

        def save(file: Path) -> None:
            torch.save(stand_ins.randomised(module.RetinaFace(), sample).state_dict(), file)

        detector, file = replace(detector, min_confidence=0), _random(detector.name, scratch, save)
    return np.concatenate(module.load(detector, file, device)(images))


def _embed(model: Model, file: Path | None, scratch: Path, device: str) -> np.ndarray:
    file = file or _random(model.name, scratch, partial(stand_ins.random_checkpoint, model))
    return Embedder(model, file, device)(list(_portraits(*model.shape)))


def _torchscript(scratch: Path, device: str) -> np.ndarray:
    file, sample = scratch / "traced.pt", torch.linspace(-1, 1, 6144).sin().view(2, 3, 32, 32)
    torch.jit.trace(stand_ins.randomised(build("test_resnet", 32), sample), sample).save(file)
    model = replace(
        MODELS["arcface_mbf"], module="torchscript", weights=Weights(file.name), size=32
    )
    return _embed(model, file, scratch, device)


def _all_pairs(device: str) -> np.ndarray:
    """Reduced precision, which would make the counts of false matches inexact, shows here."""
    vectors = simulated.unit(np.random.default_rng(0).normal(size=(1024, 512)))
    return products_on(device, vectors).above(slice(None), slice(None), -2)[1]


def _calibrate(name: str, device: str) -> np.ndarray:
    pairs, same = simulated.people()
    short = {
        key: value
        for key in catalogue.entry_of(name).settings
        for ending, value in SHORT_FITS.items()
        if key.endswith(ending)
    }
    return catalogue.create(name, short, device=device).fit(pairs, same).logits(pairs)


def _classify(device: str) -> np.ndarray:
    pixels, scaling = _portraits(64, 64), (127.5,) * 3
    sample = torch.tensor(pixels / 127.5 - 1).float().permute(0, 3, 1, 2)
    record = Record("resnet18", 64, scaling, scaling, FRAMINGS["arcface"], 0)
    network = stand_ins.randomised(build(record.backbone, record.size), sample)
    return Classifier(network, record, device).logits(pixels)


def _train(precision: str, scratch: Path, device: str) -> np.ndarray:
    """Return each epoch's losses. With `auto`, the CPU's float32 judges a GPU's mixed precision."""
    photos, styles = [], logic.valid_sets()
    for number, pixels in enumerate(_portraits(32, 32, 24)):
        Image.fromarray(pixels).save(file := scratch / f"{number}.png")
        split = "train" if number < 16 else "val"
        photos.append(
            Labelled(file.name, split, str(file), tuple(styles[number * 7 % len(styles)]))
        )
    small = settings.Variant(
        backbone="test_resnet",
        pretrained=False,
        size=32,
        framing="arcface",
        loss="lcp_soft",
        epochs=4,
        batch_size=8,
        learning_rate=0.003,
        precision=precision,
    )
    history, _ = training.train(
        small, photos, scratch / "trained", scratch / "epochs", device=device
    )
    return history["train_loss"].to_numpy()
