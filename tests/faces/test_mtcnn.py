"""Our cascade beside facenet-pytorch's own, on the same networks."""

from dataclasses import replace

import numpy as np
import pytest
from facenet_pytorch import MTCNN
from PIL import Image

from evenface.faces.decode import decode
from evenface.faces.demo_photos import portrait
from evenface.faces.detectors import mtcnn
from evenface.faces.records import DETECTORS


def crowd(seed):
    """Tinted portraits of any size on a canvas of any size. Some overlap, or overhang its edge."""
    rng = np.random.default_rng(seed)
    canvas = Image.new("RGB", tuple(rng.integers(90, 260, 2).tolist()), "grey")
    for person in rng.integers(1, 41, 3):
        face = decode(portrait(f"s{person}/1.pgm")).resize(
            (w := int(rng.integers(40, 120)), w + 15)
        )
        face = Image.fromarray((np.asarray(face) * (1, 0.85, 0.7)).astype(np.uint8))
        canvas.paste(face, tuple((rng.random(2) * canvas.size - w / 2).astype(int).tolist()))
    return np.asarray(canvas)


@pytest.fixture(scope="module")
def ours():
    return mtcnn.load(replace(DETECTORS["mtcnn"], min_confidence=0), None, "cpu")


def test_the_faces_are_those_of_the_package(ours, monkeypatch):
    monkeypatch.setattr(mtcnn, "SQUARES_AT_ONCE", 7)
    theirs, faces = MTCNN().eval(), 0
    for image in map(crowd, range(12)):
        [found], (boxes, confidence, points) = ours([image]), theirs.detect(image, landmarks=True)
        expected = np.empty((0, 15))
        if boxes is not None:
            expected = np.column_stack([boxes, points.reshape(-1, 10), confidence]).astype(float)
        in_order = (own[own[:, 0].argsort()] for own in (found, expected))
        np.testing.assert_allclose(*in_order, atol=1e-3, strict=True)
        faces += len(found)
    assert faces >= 12


@pytest.mark.parametrize("side", [10, 32])
def test_a_blank_image_has_none(ours, side):
    assert ours([np.zeros((side, side, 3), np.uint8)])[0].shape == (0, 15)
