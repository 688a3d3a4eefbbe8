"""From a photo's file to upright 8-bit RGB."""

import hashlib
import io
import re
from pathlib import Path

import numpy as np
import pillow_avif  # noqa: F401 - registers AVIF, which conda-forge builds Pillow without
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from evenface.errors import InputError

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF", "AVIF", "HEIF", "JPEG2000")
MAX_PIXELS = 120_000_000
TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} million pixels"

HEADROOM, STRAY = 1.25, 0.001
"""For guessing a photo's bit depth: lossy compression can lift samples to this multiple of their
range, and this share of them may be hot pixels."""

DIM = round(64 * HEADROOM)
"""The highest 8-bit value of a photo that uses only 14 of its 16 bits, with `HEADROOM`."""

END_OF_JPEG = b"\xff\xd9"
JPEG_SCAN = re.compile(
    rb"\xff\xda\x00(\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})(...)", re.S
)
"""A scan's header: its length and components, then its first and last coefficient and its bits."""

pillow_heif.register_heif_opener()


class UnreadableError(Exception):
    """The file's content is no photo that can be decoded whole."""


def decode(content: bytes) -> Image.Image:
    """Return the photo as it is meant to be seen. Transparent parts become white.

    If its 16-bit samples held fewer bits, `info["rescaled_bits"]` says how many. Otherwise it is 0.
    """
    if not content:
        raise UnreadableError("the file is empty")
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableError(TOO_LARGE)
        try:
            image.load()
        except OSError:
            if image.format != "JPEG" or not (whole := _without_end_marker(content, image)):
                raise
            image = whole
        image.getexif()
        image.info.pop("exif", None)  # or Pillow would write it back, and fail on any odd tag
        ImageOps.exif_transpose(image, in_place=True)
        return _rgb(image, content)
    except UnidentifiedImageError as error:
        raise UnreadableError("not an image in a supported format") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(TOO_LARGE) from error
    except (MemoryError, UnreadableError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files
        raise UnreadableError(str(error)) from error


def read_photo(file: str, digest: str) -> Image.Image:
    """Decode a file, making sure that it still has the content its results are stored under."""
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} went away during the run ({error}). Run again.") from error
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{file} changed during the run. Run again.")
    return decode(content)


def _without_end_marker(content: bytes, header: Image.Image) -> Image.Image | None:
    """Return a JPEG that lacks only its end marker, or None if it lacks more.

    Given the marker, libjpeg would fill whatever is missing with grey. So the file is continued in
    two different ways: if the picture is the same, the decoder needed neither.
    """
    content, end = content.removesuffix(b"\xff"), b""
    if header.info.get("progressive"):  # it is shown only at the marker, and may lack whole scans
        scans, end = JPEG_SCAN.findall(content, content.rfind(b"\xff\xc2")), END_OF_JPEG
        done = sum(
            components[1] * (last - first + 1)
            for components, (first, last, bit) in scans
            if not bit & 15
        )
        if done != 64 * len(header.getbands()):
            return None
    first_try, second_try = (
        Image.open(io.BytesIO(content + 16 * byte + end)) for byte in (b"\0", b"\xaa")
    )
    return first_try if first_try.tobytes() == second_try.tobytes() else None


def _rgb(image: Image.Image, content: bytes) -> Image.Image:
    if image.mode == "F":
        raise ValueError("floating-point pixels have no fixed range")
    grey = image.mode.startswith("I")  # Pillow's own conversion clips 16-bit grey at 255
    samples, bits = np.asarray(image) if grey else _deep_colours(image, content), 16
    if samples is not None:
        bits, alpha = _bits_used(samples), image.mode == "RGBA" and image.getchannel("A")
        scaled = samples / ((2**bits - 1) / 255)
        image = Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))
        # A dim alpha has as few bits as the colours, and is taken to be opaque.
        if alpha and np.asarray(alpha).max() > DIM:
            image.putalpha(alpha)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image.info["rescaled_bits"] = bits % 16
    return image if image.mode == "RGB" else image.convert("RGB")


def _deep_colours(image: Image.Image, content: bytes) -> np.ndarray | None:
    """Return a photo's 16-bit colours wherever Pillow's 8 bits of them would be wrong.

    It keeps the top 8, which leaves little of a 12-bit photo, and in JPEG 2000 turns white black.
    """
    if image.format not in ("PNG", "TIFF", "PPM", "JPEG2000") or image.mode not in ("RGB", "RGBA"):
        return None
    counts = np.reshape(image.histogram(), (-1, 256))[:3]
    if image.format != "JPEG2000" and counts[:, DIM:].sum() > STRAY * counts.sum():
        return None
    import cv2

    colours = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if colours is None or colours.dtype != np.uint16:
        return None
    return colours[..., ::-1] if image.format == "JPEG2000" or _bits_used(colours) < 16 else None


def _bits_used(samples: np.ndarray) -> int:
    """Return the least of 8, 10, 12, 14 and 16 bits that holds the samples, but for hot pixels.

    A dark 8-bit photo that was widened to 16 bits, by a factor of 256 or 257, uses all 16.
    """
    if not ((samples % 256).any() and (samples % 257).any()):
        return 16
    brightest = np.quantile(samples, 1 - STRAY) / HEADROOM
    return next((bits for bits in (8, 10, 12, 14) if brightest < 2**bits), 16)
