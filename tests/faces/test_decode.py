import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from benchmarks.face_inputs import made_up_photo
from evenface.errors import InputError
from evenface.faces.decode import UnreadableError, decode, read_photo
from evenface.util.files import sha256
from tests.faces.samples import encoded

COLOUR = made_up_photo(0, (64, 48))
GREY = COLOUR.convert("L")
DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
FINE = {"quality": 98, "subsampling": 0}


def distance(content, expected):
    image = decode(content)
    assert (image.mode, image.size) == ("RGB", expected.size)
    return np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"))).mean()


@pytest.mark.parametrize(
    ("image", "format", "options", "expected", "within"),
    [
        *[(COLOUR, format, {}, COLOUR, 0) for format in ("PNG", "TIFF", "BMP", "PPM")],
        (COLOUR, "JPEG", FINE, COLOUR, 3),
        (COLOUR, "JPEG", {**FINE, "progressive": True}, COLOUR, 3),
        (COLOUR, "MPO", {**FINE, "save_all": True, "append_images": [GREY]}, COLOUR, 3),
        (COLOUR, "WEBP", {"lossless": True}, COLOUR, 0),
        (COLOUR, "JPEG2000", {}, COLOUR, 0),
        (COLOUR, "JPEG2000", {"no_jp2": True}, COLOUR, 0),
        (COLOUR, "AVIF", {"quality": 100, "subsampling": "4:4:4"}, COLOUR, 3),
        (COLOUR, "HEIF", {"quality": -1, "chroma": 444}, COLOUR, 3),
        (DEEP, "HEIF", {"quality": -1}, GREY, 1),
        (COLOUR.convert("CMYK"), "JPEG", FINE, COLOUR, 3),
        (COLOUR.convert("CMYK"), "TIFF", {}, COLOUR, 0),
        (COLOUR.convert("RGBA"), "PNG", {}, COLOUR, 0),
        (COLOUR.quantize(), "PNG", {}, COLOUR.quantize(), 0),
        (GREY, "PPM", {}, GREY, 0),
        (GREY.convert("LA"), "PNG", {}, GREY, 0),
        *[(DEEP, format, {}, GREY, 0) for format in ("PNG", "TIFF", "PPM", "JPEG2000")],
    ],
    ids=lambda value: getattr(value, "mode", value if isinstance(value, str) else ""),
)
def test_every_kind_of_photo_shows_the_same_picture(image, format, options, expected, within):
    assert distance(encoded(image, format, **options), expected) <= within


def test_a_ten_bit_pgm_keeps_its_brightness():
    values = (np.asarray(GREY) * (1023 / 255)).round().astype(">u2")
    assert distance(b"P5 64 48 1023\n" + values.tobytes(), GREY) == 0


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm", ".jp2"])
@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_fewer_bits_in_a_16_bit_file_keep_their_brightness(picture, suffix, bits):
    samples = (np.asarray(picture) * ((2**bits - 1) / 255)).round().astype(np.uint16)
    samples = samples[..., ::-1] if picture is COLOUR else samples
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] * (suffix == ".jp2")
    content = cv2.imencode(suffix, samples, lossless)[1].tobytes()
    assert distance(content, picture) < 0.01
    assert decode(content).info["rescaled_bits"] == bits % 16


@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_12_bits_are_known_despite_a_hot_pixel_or_the_ringing_of_lossy_compression(picture):
    picture = picture.point(lambda level: min(2 * level, 255))
    samples = (np.asarray(picture) * (4095 / 255)).round().astype(np.uint16)
    samples = samples[..., ::-1] if picture.mode == "RGB" else samples
    lossy = cv2.imencode(".jp2", samples, [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 200])[1]
    assert cv2.imdecode(lossy, cv2.IMREAD_UNCHANGED).max() > 4095
    assert distance(lossy.tobytes(), picture) < 3
    samples[3, 3] = 65535
    assert distance(cv2.imencode(".png", samples)[1].tobytes(), picture) < 0.1


@pytest.mark.parametrize("opaque", [4095, 65535])
def test_a_12_bit_photo_keeps_its_alpha_and_its_exif_rotation(opaque):
    samples = (np.asarray(COLOUR.convert("RGBA")) * (4095 / 255)).round().astype(np.uint16)
    samples[..., 3] = opaque
    content = cv2.imencode(".png", np.rot90(samples[..., [2, 1, 0, 3]]))[1].tobytes()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    tags = exif.tobytes()[6:]
    chunk = struct.pack(">I", len(tags)) + b"eXIf" + tags
    chunk += struct.pack(">I", zlib.crc32(chunk[4:]))
    assert distance(content[:33] + chunk + content[33:], COLOUR) == 0


@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_a_dark_photo_stays_dark_in_8_bits_and_when_widened_to_16(picture):
    dark = picture.point(lambda level: level // 20)
    samples = np.asarray(dark)[..., ::-1] if picture is COLOUR else np.asarray(dark)
    for stored in samples, samples * np.uint16(256), samples * np.uint16(257):
        assert distance(cv2.imencode(".png", stored)[1].tobytes(), dark) == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"optimize": True}, {"restart_marker_blocks": 2}, {"progressive": True}],
    ids=["baseline", "optimised", "restarts", "progressive"],
)
@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_a_jpeg_may_lack_its_end_marker_and_no_more(picture, options):
    content = encoded(picture.resize((40, 24)), "JPEG", **options)
    for cut in 1, 2:
        assert distance(content[:-cut], decode(content)) == 0
    for length in range(len(content) - 3):
        with pytest.raises(UnreadableError):
            decode(content[:length])


def test_what_is_transparent_turns_white():
    image = COLOUR.copy()
    image.putalpha(0)
    assert np.asarray(decode(encoded(image, "PNG"))).min() == 255


# What a camera stores for each orientation, by the EXIF standard's table.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_a_turned_photo_comes_upright(format):
    options = {
        "JPEG": FINE,
        "WEBP": {"lossless": True},
        "AVIF": {"quality": 100, "subsampling": "4:4:4", "speed": 10},
        "HEIF": {"quality": -1, "chroma": 444},
    }.get(format, {})
    for orientation, store in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        stored = Image.fromarray(store(np.asarray(COLOUR)))
        assert distance(encoded(stored, format, exif=exif.tobytes(), **options), COLOUR) < 3, (
            orientation
        )


def test_a_camera_s_odd_tag_does_not_cost_the_photo():
    """The resolution is text here, which Pillow reads but cannot write back."""
    tags = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    stored = Image.fromarray(np.rot90(np.asarray(COLOUR)))
    assert distance(encoded(stored, "JPEG", exif=exif, dpi=(72, 72), **FINE), COLOUR) < 3
    assert distance(encoded(COLOUR, "JPEG", exif=b"Exif\0\0not any tags", **FINE), COLOUR) < 3


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "JPEG2000", "AVIF", "HEIF"]
)
def test_a_cut_off_file_is_unreadable(format):
    content = encoded(COLOUR, format)
    for share in 0, 0.01, 0.3, 0.6, 0.95:
        with pytest.raises(UnreadableError, match=r"\w"):
            decode(content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image"),
        (encoded(GREY.convert("F"), "TIFF"), "floating-point"),
    ],
    ids=["empty", "text", "floats"],
)
def test_other_files_are_unreadable_with_their_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        decode(content)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    content = encoded(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(UnreadableError, match="more than 120 million pixels"):
        decode(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def test_a_photo_that_changes_during_the_run_is_not_taken_for_the_old_one(tmp_path):
    file = tmp_path / "a.png"
    COLOUR.save(file)
    digest = sha256(file)
    assert read_photo(str(file), digest).size == COLOUR.size
    GREY.save(file)
    with pytest.raises(InputError, match="changed during the run"):
        read_photo(str(file), digest)
    file.unlink()
    with pytest.raises(InputError, match="went away"):
        read_photo(str(file), digest)
