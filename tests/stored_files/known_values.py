"""Landmarks, vectors, beard probabilities and conditions of fixed photos.

After raising one of `recipes.VERSIONS`, add its values with
`python -m tests.stored_files.known_values`.
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from evenface.faces.align import crop_for
from evenface.faces.columns import LANDMARKS
from evenface.faces.decode import decode
from evenface.faces.detect import load_finder, take_ready_crops
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS, MODELS
from evenface.faces.weights import locate
from evenface.facial_hair.areas import PROBABILITIES
from evenface.facial_hair.framing import FRAMINGS
from evenface.facial_hair.network import Classifier, Record, build
from evenface.facial_hair.scoring import score
from evenface.util.files import sha256
from tests.faces.samples import encoded, face, linear_onnx, scene

FILE = Path(__file__).with_name("known_values.json")
POINTS = np.array([[28, 51], [62, 49], [45, 70], [32, 88], [58, 87], [8, 20], [84, 108]], float)


def tinted(photo):
    """Return the photo in colour, so that the order of the channels shows."""
    return photo.point([round(level * gain) for gain in (1, 0.85, 0.7) for level in range(256)])


def landmarks(name, weights=None):
    """A plain photo, one that is looked at with a margin, and one that is looked at from close."""
    photos = [scene((200, 200), (face(), (90, 110))), face(2).crop((6, 20, 86, 110))]
    photos += [scene((1300, 700), (face(3, 1.2), (600, 300)))]
    openers = [decode(encoded(tinted(photo), "PNG")).copy for photo in photos]
    if name == "none":
        return [found.landmarks.ravel() for found in take_ready_crops("arcface", openers)]
    faces = load_finder(DETECTORS[name], weights, "cpu")(openers)
    return [[*found.landmarks.ravel(), *found.box.ravel()] for found in faces]


def vectors(name, folder):
    """dlib's network, or a linear one on the crop of a template. The last is a ready crop."""
    model = MODELS["dlib_resnet"]
    if name == model.name:
        weights = locate(model.weights, folder, prefer_packaged=True)
    else:
        model = replace(MODELS["adaface"], template=name, size=32)
        weights, matrix = folder / "linear.onnx", np.random.RandomState(0).normal(size=(3072, 6))
        weights.write_bytes(linear_onnx(["n", 3, 32, 32], {"vector": matrix / 100}))
    places = [(1, POINTS), (4, POINTS * 4), (1, POINTS * np.nan)]
    crops = [crop_for(model, tinted(face(1, zoom)), at[:5], at[5:]) for zoom, at in places]
    return Embedder(model, weights, "cpu")(crops)[:, :6]


def classifier(framing):
    """A small network with fixed random weights."""
    network, rng = build("test_resnet", 32), np.random.RandomState(0)
    for values in network.parameters():
        spread = values[0].numel() ** -0.5 if values.ndim > 1 else 0.7
        values.data = torch.from_numpy(rng.normal(0, spread, values.shape)).float()
    record = Record("test_resnet", 32, (120, 110, 100), (0.4, 0.5, 0.6), FRAMINGS[framing], 0.5)
    return Classifier(network, record, "cpu")


def beards(name, folder):
    file = folder / "face.png"
    tinted(face()).save(file)
    faces = pd.DataFrame([POINTS[:5].ravel(), POINTS[:5].ravel() * np.nan], columns=LANDMARKS)
    faces = faces.assign(path="", file=file, sha256=sha256(file), status="ok")
    return score(classifier(name), faces)[PROBABILITIES].to_numpy()


def conditions(name, folder):
    """A frontal face, a large one and a profile's points; or a ready crop."""
    from evenface.faces.conditions import measure_conditions  # which the release lacks

    if name == "none":
        return [[*measure_conditions(tinted(face()), POINTS[:5] * np.nan, 0, True).values()][3:]]
    places = [
        (1, POINTS[:5]),
        (7, POINTS[:5] * 7),
        (1, np.add(POINTS[:5], [[9, 0], [-9, 0], [20, 0], [0, 0], [0, 0]])),
    ]
    return [[*measure_conditions(tinted(face(1, zoom)), at).values()] for zoom, at in places]


def compute(folder, versions):
    mobilenet = Path(os.environ["EVENFACE_TEST_WEIGHTS"], "retinaface_mobilenet.onnx")
    detectors = {"none": None, "mtcnn": None, "retinaface_mobilenet": mobilenet}
    return {
        "landmarks": {name: landmarks(name, weights) for name, weights in detectors.items()},
        "vectors": {n: vectors(n, folder) for n in ("dlib_resnet", "arcface", "box", "deepface")},
        "beards": {name: beards(name, folder) for name in FRAMINGS},
        "conditions": {
            n: conditions(n, folder) for n in ("found", "none") if "conditions" in versions
        },
    }


def add(versions):
    """Add the values of each version that has none yet."""
    known = json.loads(FILE.read_text()) if FILE.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, cases in compute(Path(folder), versions).items():
            for name, values in cases.items():
                rounded = np.array(values, float).round(2 if kind == "landmarks" else 5).tolist()
                known.setdefault(f"{kind} {versions[kind]} {name}", rounded)
    lines = ",\n".join(f'"{key}": {values}' for key, values in sorted(known.items()))
    FILE.write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    if sys.argv[1:] == ["released"]:  # with the release's package, which had no versions
        add({"landmarks": 1, "vectors": 1, "beards": 1})
    else:
        from evenface.faces.recipes import VERSIONS

        add(VERSIONS)
