"""Telling whether a face that a detector found stands upright, and turning photos by quarters.

Detectors also report faces that lie sideways or upside down, with wrong landmarks. They are then
less confident, or the landmarks lean or are squashed together.
"""

import numpy as np
from PIL import Image

TURNS = (90, 180, 270)
"""Degrees anticlockwise."""

USUAL_TILT, PER_DEGREE = 25, 0.1
"""A face may lean this many degrees. Each further degree, up to 40, lowers its `uprightness` by
`PER_DEGREE`."""

USUAL_DROP, PER_DROP = 0.29, 30
"""A mouth lies at least this share of the box's height below the eyes. A shortfall, times
`PER_DROP`, lowers the face's `uprightness`."""


def log_odds(confidence: np.ndarray | float) -> np.ndarray:
    """Return the log-odds of a detector's confidence, which is stored to four places."""
    confidence = np.minimum(confidence, 0.9999)
    return np.log(confidence / (1 - confidence))


def uprightness(landmarks: np.ndarray, box: np.ndarray, confidence: float) -> float:
    """Return the log-odds of the detector's confidence, less what unusual landmarks cost."""
    across, down = landmarks[3:].mean(axis=0) - landmarks[:2].mean(axis=0)
    tilt, drop = abs(np.degrees(np.arctan2(across, down))), down / (box[1, 1] - box[0, 1])
    cost = PER_DEGREE * min(max(tilt - USUAL_TILT, 0), 40) + PER_DROP * max(USUAL_DROP - drop, 0)
    return float(log_odds(confidence) - cost)


def turned(
    image: Image.Image, landmarks: np.ndarray, box: np.ndarray, degrees: int
) -> tuple[Image.Image, np.ndarray, np.ndarray]:
    """Return a photo turned anticlockwise, and where a face's landmarks and box then lie."""
    points, (width, height) = np.concatenate([landmarks, box]), image.size
    for _ in range(degrees // 90):
        points = np.column_stack([points[:, 1], width - 1 - points[:, 0]])
        width, height = height, width
    return image.rotate(degrees, expand=True), points[:5], np.sort(points[5:], axis=0)
