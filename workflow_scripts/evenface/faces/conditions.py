"""A face's pose, size, sharpness and light, from its photo and five landmarks.

The measures follow the source of OFIQ 1.0.3, the reference implementation of ISO/IEC 29794-5, and
not the standard's text. They are raw values, and not its scores from 0 to 100. They differ so:

- The face is an ellipse, and not the hull of 98 landmarks. What lies outside the photo is left out.
- `yaw` and `roll` come from the landmarks, and not from a network. They have no sign. `roll` is the
  lean of the line from between the eyes to the mouth, which in a profile is a nod.
- `eye_distance` is `InterEyeDistance`, with our yaw. `brightness` is `LuminanceMean`.
- `sharpness` needs no trained model. It is the mean absolute difference of the face from a fine
  blur, over that of the fine blur from a coarse one. A face under `EYE_PIXELS` reads as less sharp,
  and one of a flat colour has none.
- `contrast` is taken from the coarse blur, and divided by the mean. `LuminanceVariance` and
  `DynamicRange` both fall when a photo is merely darker, and could not be told from brightness.

Any detector's five landmarks will do, but only `retinaface_mobilenet`'s have been validated.
Lengths here are in eye distances, and points in the plane are complex numbers.
"""

import math

import cv2
import numpy as np
from PIL import Image

from evenface.faces.align import template_points
from evenface.faces.columns import CONDITIONS

NOSE_DEPTH = 0.5
"""How far the tip of the nose stands before the plane of the eyes and the mouth's corners."""

HALF_HEIGHT, HALF_WIDTH = 0.95, 0.8
"""Of the ellipse that stands for a frontal face: brows to lower lip, and cheek to cheek."""

PROFILE_SHIFT, PROFILE_NARROWING = 0.45, 0.3
"""In profile the ellipse lies this far behind the eyes and mouth, and is this much narrower."""

EYE_PIXELS = 32
"""Faces are compared at this eye distance, which is about that of a model's 112-pixel crop."""

FINE, COARSE = 1.0, 3.0
"""The widths of two Gaussian blurs, in pixels at that size."""

_CODED = np.arange(256) / 255
LINEAR = np.where(_CODED > 0.04045, ((_CODED + 0.055) / 1.055) ** 2.4, _CODED / 12.92)
"""The light that each sRGB value stands for."""

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def measure_conditions(
    image: Image.Image, landmarks: np.ndarray, degrees: int = 0, ready_crop: bool = False
) -> dict[str, float]:
    """Return each of `CONDITIONS` for one face. One that cannot be measured is NaN.

    Args:
        image: the photo, as `decode` returns it.
        landmarks: (5, 2) pixels: the eyes, the nose's tip and the mouth's corners, left to right.
        degrees: the anticlockwise quarter turn that puts the photo upright. It is no part of roll.
        ready_crop: no detector ran, so pose and eye distance are unknown. If the landmarks are NaN,
            the face is taken to lie where ArcFace's template puts it.
    """
    conditions = dict.fromkeys(CONDITIONS, math.nan)
    landmarks = np.asarray(landmarks, float).round(2)  # as they are stored
    if ready_crop and np.isnan(landmarks).any():
        landmarks = template_points("arcface", 1) * image.size
    left, right, nose, *corners = (complex(*point) for point in landmarks.tolist())
    eyes, mouth = (left + right) / 2, sum(corners) / 2
    if not abs(mouth - eyes) > 0:
        return conditions
    across = -1j * (mouth - eyes) / abs(mouth - eyes)
    # A turn of the head brings the eyes together by its cosine, and moves the nose by its sine.
    cosine, sine = ((right - left) / across).real, ((nose - eyes) / across).real / NOSE_DEPTH
    distance = math.hypot(cosine, sine)
    if not distance >= 1:
        return conditions
    if not ready_crop:
        conditions["yaw"] = math.degrees(math.atan2(abs(sine), max(cosine, 0)))
        conditions["roll"] = abs(float(np.angle(across / 1j ** (degrees // 90), deg=True)))
        conditions["eye_distance"] = distance
    turn = sine / distance
    centre = (eyes + mouth) / 2 - PROFILE_SHIFT * turn * distance * across
    half_width = HALF_WIDTH - PROFILE_NARROWING * abs(turn)
    conditions |= _of_pixels(image, centre, across, distance, half_width)
    return {name: round(value, 5) for name, value in conditions.items()}


def _of_pixels(
    image: Image.Image, centre: complex, across: complex, distance: float, half_width: float
) -> dict[str, float]:
    """Measure within the face's ellipse, as far as it lies in the photo.

    The ellipse is turned and the pixels are not, since turning them would blur them.
    """
    middle, reach = np.array([centre.real, centre.imag]) + 0.5, (HALF_HEIGHT + 0.1) * distance
    near, far = np.clip([middle - reach, middle + reach], 0, image.size).round().astype(int)
    width, height = np.round((far - near) * EYE_PIXELS / distance).astype(int).tolist()
    if not (width and height):
        return {}
    steps = (far - near) / (width, height)
    x, y = (
        (np.arange(n) + 0.5) * steps[i] + (near - middle)[i] for i, n in enumerate((width, height))
    )
    offsets = (x + 1j * y[:, None]) * (across.conjugate() / distance)
    inside = (offsets.real / half_width) ** 2 + (offsets.imag / HALF_HEIGHT) ** 2 <= 1
    if not inside.any():
        return {}
    factor = max(int(distance / EYE_PIXELS / 3), 1)  # spares most of the work on a large face
    part, mask = image.reduce(factor, (*near.tolist(), *far.tolist())), inside.view(np.uint8)
    colours = np.asarray(part.resize((width, height), Image.Resampling.NEAREST).convert("RGB"))
    grey = np.asarray(part.convert("F").resize((width, height), Image.Resampling.LANCZOS))
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (FINE, COARSE))
    detail = cv2.norm(grey, fine, cv2.NORM_L1, mask)
    shapes = cv2.norm(fine, coarse, cv2.NORM_L1, mask)
    mean, deviation = (statistic.item() for statistic in cv2.meanStdDev(coarse, mask=mask))
    return {
        "sharpness": detail / shapes if shapes > 1 else math.nan,
        "brightness": float(LUMINANCE @ cv2.mean(cv2.LUT(colours, LINEAR), mask)[:3]),
        "contrast": deviation / max(mean, 1),
    }
