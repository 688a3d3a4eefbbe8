"""From a photo and its face to the crop that a model was trained on."""

import math

import cv2
import numpy as np
from PIL import Image, ImageOps

from evenface.faces.orientation import turned
from evenface.faces.records import BOX_CROPS, TEMPLATES, Model

BOX_MARGIN = 14 / 160
"""The share of a `box` crop that is margin, as in facenet-pytorch's own evaluation."""


def crop_for(
    model: Model, image: Image.Image, landmarks: np.ndarray, box: np.ndarray, degrees: int = 0
) -> np.ndarray:
    """Return a model's crop of a face, given its landmarks (5, 2) and its box's corners (2, 2).

    A photo that is already a face crop has a box of NaN, and is used whole. `degrees` is the
    anticlockwise turn that puts the photo upright.
    """
    if degrees:
        image, landmarks, box = turned(image, landmarks, box, degrees)
    if model.template not in BOX_CROPS:
        return align(image, landmarks, model.template, *model.shape)
    if model.template == "box":
        if not np.isnan(box).any():
            image = image.crop(_with_margin(box, image.size))
        return np.asarray(image.resize(model.shape[::-1], Image.Resampling.BILINEAR))
    pixels = np.asarray(image)
    if not np.isnan(box).any():
        pixels = _levelled(pixels, landmarks, box)
    return _letterboxed(pixels, model.shape)


def template_points(template: str, size: int) -> np.ndarray:
    """Return a template's five points for a square crop of `size` pixels."""
    side, points = TEMPLATES[template]
    return np.array(points) * (size / side)


def similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the 2 x 3 rotation, scale and shift that best takes `source` to `target`.

    With points as complex numbers this is a least-squares line, and it never mirrors.
    """
    z, w = ([complex(*point) for point in points.tolist()] for points in (source, target))
    centre = sum(z) / len(z)
    turn = sum((a - centre).conjugate() * b for a, b in zip(z, w, strict=True))
    turn /= sum(abs(a - centre) ** 2 for a in z)
    shift = sum(w) / len(w) - turn * centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def align(
    image: Image.Image, landmarks: np.ndarray, template: str, size: int, width: int | None = None
) -> np.ndarray:
    """Return the face as a `size` x `width` x 3 array. What lies outside the photo is black.

    A narrower crop is the middle of the square one, as SphereFace's 112 x 96 is of ArcFace's.
    A ready crop has no landmarks (they are NaN): it is padded to a square, resized and cut.
    """
    width = width or size
    if np.isnan(landmarks).any():
        side = max(size, width)
        square = np.asarray(ImageOps.pad(image, (side, side), Image.Resampling.BILINEAR))
        top, left = round((side - size) / 2), round((side - width) / 2)
        return square[top : top + size, left : left + width]
    target = template_points(template, size) + np.array([(width - size) / 2, 0])
    matrix = similarity(landmarks, target)
    factor = int(1 / math.hypot(matrix[0, 0], matrix[0, 1]))
    if factor > 1:  # a bilinear warp reads four pixels, so it would alias a large face
        image = image.reduce(factor)
        matrix = similarity((landmarks + 0.5) / factor - 0.5, target)
    return cv2.warpAffine(np.asarray(image), matrix, (width, size), flags=cv2.INTER_LINEAR)


def _with_margin(box: np.ndarray, size: tuple[int, int]) -> tuple[int, int, int, int]:
    margin = (box[1] - box[0]) * BOX_MARGIN / (1 - BOX_MARGIN) / 2
    (left, top), (right, bottom) = np.clip([box[0] - margin, box[1] + margin], 0, size).astype(int)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _levelled(pixels: np.ndarray, landmarks: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Return what is in the box once the photo has turned about it to put the eyes on a level."""
    corner, far = np.floor(box)
    size = np.maximum(far - corner, 1).astype(int)
    tilt = np.angle((landmarks[1] - landmarks[0]) @ [1, 1j], deg=True)
    matrix = cv2.getRotationMatrix2D((corner + size // 2).tolist(), tilt, 1)
    matrix[:, 2] -= corner
    return cv2.warpAffine(pixels, matrix, size.tolist(), flags=cv2.INTER_CUBIC)


def _letterboxed(pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Fit the pixels between black bars, rounding as deepface does."""
    sides = np.array(pixels.shape[:2])
    height, width = np.maximum(sides * (shape / sides).min(), 1).astype(int)
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    crop = np.zeros((*shape, 3), np.uint8)
    crop[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
    return crop
