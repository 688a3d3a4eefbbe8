"""Where the face lies in a classifier's training photos, and cropping other faces to match.

With `framing: auto`, the median of MTCNN's landmarks in a sample of the training photos is saved
with the weights. FH37K mixes two framings, and the commoner, CelebA's, is taken.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from evenface.faces.align import similarity
from evenface.faces.decode import decode
from evenface.faces.detect import load_finder
from evenface.faces.records import DETECTORS, TEMPLATES, Points

log = logging.getLogger(__name__)
SAMPLE = 100


@dataclass(frozen=True)
class Framing:
    """A photo's size in pixels, and where its eyes, nose and mouth corners are, left to right."""

    width: int
    height: int
    points: Points

    def crop(self, photo: Image.Image, landmarks: np.ndarray) -> Image.Image:
        """Return the face in this framing. A ready crop (NaN landmarks) is returned as it is."""
        if np.isnan(landmarks).any():
            return photo
        # The warp keeps the photo's resolution and Pillow shrinks it, as a warp would alias.
        points = np.array(self.points)
        zoom = max(round(1 / np.hypot(*similarity(landmarks, points)[0, :2])), 1)
        warped = cv2.warpAffine(
            np.asarray(photo),
            similarity(landmarks, (points + 0.5) * zoom - 0.5),
            (self.width * zoom, self.height * zoom),
            flags=cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return Image.fromarray(warped).reduce(zoom)


FRAMINGS = {
    "celeba": Framing(178, 218, ((69, 111), (108, 111), (88, 136), (72, 152), (105, 152))),
    "arcface": Framing(TEMPLATES["arcface"][0], TEMPLATES["arcface"][0], TEMPLATES["arcface"][1]),
}


def measure(files: Sequence[str]) -> Framing:
    """Return the median framing in a sample of readable photos, among those of the usual size."""
    spread = np.linspace(0, len(files) - 1, min(SAMPLE, len(files))).astype(int)
    photos = [decode(Path(files[index]).read_bytes()) for index in spread]
    [(size, count)] = Counter(photo.size for photo in photos).most_common(1)
    if 2 * count > len(photos):
        photos = [photo for photo in photos if photo.size == size]
    faces = load_finder(DETECTORS["mtcnn"], None, "cpu")([photo.copy for photo in photos])
    points = [
        (face.landmarks + 0.5) * size / photo.size - 0.5
        for photo, face in zip(photos, faces, strict=True)
        if face.status == "ok"
    ]
    if 2 * len(points) <= len(photos):
        log.warning(
            f"Only {len(points)} of {len(photos)} training photos show a face, so they are taken "
            "to be framed like CelebA's. Set `framing` if they are not."
        )
        return FRAMINGS["celeba"]
    return Framing(*size, tuple((x, y) for x, y in np.median(points, axis=0).round(2).tolist()))
