"""From photos' files to the pixels that a classifier takes."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from evenface.faces.compute import in_batches
from evenface.faces.decode import UnreadableError, decode

log = logging.getLogger(__name__)
Crop = Sequence[float] | None
"""The left, top, right and bottom edges, as shares of the photo's width and height."""


def resized(photo: Image.Image, size: int, crop: Crop = None) -> np.ndarray:
    """Return a part of the photo stretched to a square. The paper takes the whole."""
    left, top, right, bottom = np.multiply(crop or (0, 0, 1, 1), photo.size * 2).tolist()
    box = left, top, right, bottom
    return np.asarray(photo.resize((size, size), Image.Resampling.BILINEAR, box))


def read_batch(files: Sequence[str], size: int, crop: Crop = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels of the readable photos, and which those are."""
    pixels = np.empty((len(files), size, size, 3), np.uint8)
    readable = np.ones(len(files), bool)
    for index, file in enumerate(files):
        try:
            pixels[index] = resized(decode(Path(file).read_bytes()), size, crop)
        except (OSError, UnreadableError) as error:
            log.warning("%s is unreadable (%s). It is counted and left out.", file, error)
            readable[index] = False
    return pixels[readable], readable


def read_all(
    files: Sequence[str], size: int, threads: int, crop: Crop = None
) -> tuple[np.ndarray, np.ndarray]:
    """Do as `read_batch` for a whole split, with several threads and one copy in memory."""
    pixels = np.empty((len(files), size, size, 3), np.uint8)
    readable, filled = [], 0
    batches = in_batches(
        lambda batch: read_batch(batch, size, crop), files, 64, threads, "Decoding"
    )
    for _, (part, part_readable) in batches:
        pixels[filled : filled + len(part)] = part
        filled += len(part)
        readable.append(part_readable)
    return pixels[:filled], np.concatenate(readable)
