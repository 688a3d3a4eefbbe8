"""RetinaFace on MobileNet-0.25, from its ONNX file."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from evenface.faces.detectors import Network
from evenface.faces.onnx_runtime import onnx_session
from evenface.faces.records import Detector

BGR_MEAN = np.array([104, 117, 123], np.float32).reshape(3, 1, 1)
ANCHOR_SIDES = {8: (16, 32), 16: (64, 128), 32: (256, 512)}
CENTRE_VARIANCE, SIZE_VARIANCE = 0.1, 0.2


def load(detector: Detector, weights: Path, device: str) -> Network:
    """Return the detector."""
    session = onnx_session(weights, device)
    name = session.get_inputs()[0].name

    def detect(images: np.ndarray) -> list[np.ndarray]:
        batch = np.array([cv2.split(image)[::-1] for image in images], np.float32)
        batch -= BGR_MEAN
        anchors = _anchors(*images.shape[1:3])
        faces = []
        for boxes, classes, points in zip(*session.run(None, {name: batch}), strict=True):
            keep = classes[:, 1] >= detector.min_confidence
            faces.append(_decode(anchors[keep], boxes[keep], points[keep], classes[keep, 1]))
        return faces

    return detect


@lru_cache(maxsize=32)
def _anchors(height: int, width: int) -> np.ndarray:
    """Return each anchor's centre and side, in the order of the network's outputs."""
    levels = []
    for stride, sides in ANCHOR_SIDES.items():
        rows, columns = (np.arange(0, n, stride) + stride / 2 for n in (height, width))
        y, x, side = np.meshgrid(rows, columns, sides, indexing="ij")
        levels.append(np.column_stack([x.ravel(), y.ravel(), side.ravel()]))
    return np.concatenate(levels)


def _decode(
    anchors: np.ndarray, boxes: np.ndarray, points: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    origin, side = anchors[:, :2], anchors[:, 2:]
    centre = origin + boxes[:, :2] * CENTRE_VARIANCE * side
    half = side * np.exp(boxes[:, 2:] * SIZE_VARIANCE) / 2
    landmarks = np.tile(origin, 5) + points * CENTRE_VARIANCE * side
    return np.column_stack([centre - half, centre + half, landmarks, confidence])
