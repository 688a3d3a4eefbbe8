"""The ways in which a photo is shown to a detector, and the way back to the photo's pixels."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

STRIDE = 32
"""A canvas is a multiple of the detectors' coarsest stride, so that photos share batches."""

PLAIN_SIDE = 640
FRAMED_SIDE = 256
LARGE_SIDE = 2048


@dataclass(frozen=True)
class View:
    """A rectangle in a photo's coordinates, which may overhang it, and the scale it is shown at."""

    left: float
    top: float
    width: float
    height: float
    scale: float

    def render(self, image: Image.Image) -> np.ndarray:
        """Return the view on a black canvas."""
        width, height = self._scaled_size(image.size)
        left, top = self._corner()
        canvas = [
            math.ceil(round(n * self.scale) / STRIDE) * STRIDE for n in (self.width, self.height)
        ]
        # Only the part in view is resized: the whole photo could be large at this scale.
        x0, y0 = max(left, 0), max(top, 0)
        x1, y1 = min(left + canvas[0], width), min(top + canvas[1], height)
        result = Image.new("RGB", (max(canvas[0], STRIDE), max(canvas[1], STRIDE)))
        if x1 > x0 and y1 > y0:
            box = np.array([x0, y0, x1, y1]) * (image.size * 2) / ((width, height) * 2)
            part = image.resize((x1 - x0, y1 - y0), Image.Resampling.BILINEAR, tuple(box))
            result.paste(part, (x0 - left, y0 - top))
        return np.asarray(result)

    def to_photo(self, points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Map canvas points (..., 2) to a photo of `size`. A pixel's centre is a whole number."""
        return (points + self._corner() + 0.5) * size / self._scaled_size(size) - 0.5

    def _corner(self) -> tuple[int, int]:
        return round(self.left * self.scale), round(self.top * self.scale)

    def _scaled_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return max(round(size[0] * self.scale), 1), max(round(size[1] * self.scale), 1)


def whole(size: tuple[int, int], longest: int = PLAIN_SIDE) -> View:
    """The photo as it is, shrunk if a side is longer than `longest`."""
    return View(0, 0, *size, min(1, longest / max(size)))


def framed(left: float, top: float, right: float, bottom: float) -> View:
    """A rectangle in the middle of a square twice its size, at the scale detectors do best on."""
    side = 2 * max(right - left, bottom - top, 1)
    return View(
        (left + right - side) / 2, (top + bottom - side) / 2, side, side, FRAMED_SIDE / side
    )
