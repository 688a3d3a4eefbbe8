"""facenet-pytorch's MTCNN, whose weights come in its package."""

from pathlib import Path

import numpy as np
import torch
from facenet_pytorch import MTCNN

from evenface.faces.compute import prepare_torch
from evenface.faces.detectors import Network
from evenface.faces.records import Detector


def load(detector: Detector, weights: Path | None, device: str) -> Network:
    """Return the detector."""
    prepare_torch()
    network = MTCNN(device=device).eval().to(memory_format=torch.channels_last)

    def detect_one(image: np.ndarray) -> np.ndarray:
        # torch pools many channels fastest side by side, and resizes three fastest in planes.
        planes = torch.from_numpy(image.transpose(2, 0, 1).copy())
        boxes, confidence, points = network.detect(planes.permute(1, 2, 0), landmarks=True)
        if boxes is None:
            return np.empty((0, 15))
        faces = np.column_stack([boxes, points.reshape(-1, 10), confidence]).astype(float)
        return faces[faces[:, -1] >= detector.min_confidence]

    # Its later stages batch the candidates of all images together, which lets one photo's
    # landmarks depend on its neighbours. So each photo goes through alone.
    return lambda images: [detect_one(image) for image in images]
