"""Random changes to training photos, like those that another detector or camera would make."""

import cv2
import numpy as np

DEGREES = 8.0
ZOOM = 0.12
SHIFT = 0.05
"""As a share of the photo's side."""
GAMMA = 0.35
GAIN = 0.25
TINT = 0.05
"""`ZOOM` and these three are natural logarithms of factors. Each change goes either way."""


def jittered(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return square photos (photos, size, size, 3), each turned, zoomed, shifted and relit."""
    size = pixels.shape[1]
    levels = np.linspace(0, 1, 256)[:, None, None]
    changed = np.empty_like(pixels)
    for slot, photo in zip(changed, pixels, strict=True):
        turn, zoom, gamma, gain = rng.uniform(-1, 1, 4) * (DEGREES, ZOOM, GAMMA, GAIN)
        warp = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, turn, np.exp(zoom))
        warp[:, 2] += rng.uniform(-SHIFT, SHIFT, 2) * size
        # Linear interpolation blurs stubble and cubic does not. Scoring meets photos of both kinds.
        sharpness = cv2.INTER_CUBIC if rng.random() < 0.7 else cv2.INTER_LINEAR
        moved = cv2.warpAffine(
            photo, warp, (size, size), flags=sharpness, borderMode=cv2.BORDER_REPLICATE
        )
        curve = 255 * levels ** np.exp(gamma) * np.exp(gain + rng.uniform(-TINT, TINT, 3))
        slot[:] = cv2.LUT(moved, curve.round().clip(0, 255).astype(np.uint8))
    return changed
