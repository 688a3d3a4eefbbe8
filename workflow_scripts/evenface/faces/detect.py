"""Finding the face of each photo.

The detector first sees the whole photo. If it finds no face, or one that is tightly cropped, small
or perhaps not upright, it runs again on a padded, enlarged or rotated `View`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from evenface.faces.align import template_points
from evenface.faces.choice import FaceChooser
from evenface.faces.decode import UnreadableError
from evenface.faces.detectors import Network
from evenface.faces.memory import Halving
from evenface.faces.orientation import TURNS, log_odds, turned, uprightness
from evenface.faces.records import FACE_RULES, Detector

SAME_FACE_OVERLAP = 0.4
TIGHT = 0.8
"""A face this wide or tall, as a share of the photo, has too little margin for good landmarks."""

SMALL = 64
"""A face under this many pixels, in a photo that was shrunk, is looked at again from close."""

LEAD_IF_SURE, LEAD_OTHERWISE = 0.5, 2
"""A photo is turned if that makes its face more upright by this much, in log-odds."""

BATCH, BATCH_PIXELS = 16, 2**20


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


@dataclass(frozen=True)
class Face:
    """What was found in one photo. Coordinates are its pixels, before any turn."""

    status: str
    detail: str = ""
    box: np.ndarray = field(default_factory=partial(np.full, (2, 2), np.nan))
    landmarks: np.ndarray = field(default_factory=partial(np.full, (5, 2), np.nan))
    confidence: float = np.nan
    faces_seen: int = 0
    turned_degrees: int = 0
    rescaled_bits: int = 0
    rules: tuple[str, ...] = FACE_RULES
    """The values of `face` that give this result."""


Opener = Callable[[], Image.Image]
"""Decodes a photo when called, so that photos need not be held in memory."""
Finder = Callable[[Sequence[Opener]], list[Face]]


def load_finder(
    detector: Detector, weights: Path | None, device: str, rule: str = "auto"
) -> Finder:
    """Return a function from photos to their faces. `rule` is the data set's `face`."""
    module = import_module(f"{__package__}.detectors.{detector.module}")
    network, parts = module.load(detector, weights, device), Halving(BATCH)

    def within_memory(images: np.ndarray) -> list[np.ndarray]:
        return list(chain.from_iterable(parts.map(lambda part, _: network(part), images)))

    return partial(find_faces, within_memory, sure=detector.sure_confidence, rule=rule)


def find_faces(
    network: Network,
    photos: Sequence[Opener],
    sure: float = Detector.sure_confidence,
    rule: str = "auto",
) -> list[Face]:
    """Return each photo's face. A photo is opened again only for a second look."""
    faces: dict[int, Face] = {}
    by_shape, bits = defaultdict(list), {}
    for index, open_photo in enumerate(photos):
        try:
            image = open_photo()
        except UnreadableError as error:
            faces[index] = Face("unreadable", str(error))
            continue
        canvas = whole(image.size).render(image)
        by_shape[canvas.shape].append((index, image.size, canvas))
        bits[index] = image.info.get("rescaled_bits", 0)
    for (height, width, _), alike in by_shape.items():
        step = max(BATCH_PIXELS // (height * width), 1)
        for start in range(0, len(alike), step):
            indices, sizes, canvases = zip(*alike[start : start + step], strict=True)
            for index, size, candidates in zip(
                indices, sizes, network(np.stack(canvases)), strict=True
            ):
                choose = FaceChooser(rule)
                face = _chosen_face(network, choose, photos[index], size, candidates)
                if _uprightness(face) < log_odds(sure):
                    face = _try_turns(network, choose, photos[index](), face, sure)
                faces[index] = replace(face, rescaled_bits=bits[index], rules=choose.agreeing)
    return [faces[index] for index in range(len(photos))]


def take_ready_crops(template: str | None, photos: Sequence[Opener]) -> list[Face]:
    """Accept every readable photo as a face. With `template`, its landmarks are those points."""
    faces = []
    for open_photo in photos:
        try:
            image = open_photo()
        except UnreadableError as error:
            faces.append(Face("unreadable", str(error)))
            continue
        face = Face("ok", "ready crop", rescaled_bits=image.info.get("rescaled_bits", 0))
        if template is not None:
            face = replace(face, landmarks=template_points(template, 1) * image.size)
        faces.append(face)
    return faces


def _uprightness(face: Face) -> float:
    return (
        uprightness(face.landmarks, face.box, face.confidence) if face.status == "ok" else -np.inf
    )


def _try_turns(
    network: Network, choose: FaceChooser, image: Image.Image, face: Face, sure: float
) -> Face:
    """Return the face of the turned photo if it is clearly more upright than `face`."""
    search, others = face.status != "ok" or face.detail != "", {}
    for degrees in TURNS:
        other = image.rotate(degrees, expand=True)
        [first] = network(whole(other.size).render(other)[None])
        others[degrees] = _chosen_face(network, choose, other.copy, other.size, first, search)
    degrees = max(others, key=lambda degrees: _uprightness(others[degrees]))
    best, score = others[degrees], _uprightness(others[degrees])
    lead = score - (_uprightness(face) if face.status == "ok" else 0)  # no face is as even odds
    if score < 0 or lead < (LEAD_IF_SURE if score >= log_odds(sure) else LEAD_OTHERWISE):
        return _with_detail(face, "perhaps not upright") if lead > 0 else face
    upright = image.rotate(degrees, expand=True)
    _, landmarks, box = turned(upright, best.landmarks, best.box, 360 - degrees)
    return _with_detail(
        replace(best, landmarks=landmarks, box=box, turned_degrees=degrees), "turned"
    )


def _with_detail(face: Face, remark: str) -> Face:
    return replace(face, detail=f"{face.detail}, {remark}".removeprefix(", "))


def _chosen_face(
    network: Network,
    choose: FaceChooser,
    open_photo: Opener,
    size: tuple[int, int],
    first: np.ndarray,
    search: bool = True,
) -> Face:
    """Return the face to take among `first`, the detector's candidates for the whole photo.

    The detector runs again if that face is tightly cropped or small and, with `search`, if there is
    none.
    """

    def look(view: View) -> np.ndarray:
        return _in_photo(network(view.render(open_photo())[None])[0], view, size)

    view, detail = whole(size), ""
    candidates = _in_photo(first, view, size)
    if not (len(candidates) or search):
        return Face("no_face")
    tight = len(candidates) and (_extent(choose(candidates, size)) > TIGHT * np.array(size)).any()
    if tight or not len(candidates):
        padded = framed(0, 0, *size)
        if len(again := look(padded)):
            view, candidates, detail = padded, again, "padded"
    if not len(candidates) and view.scale < 1:
        view, detail = whole(size, LARGE_SIDE), "enlarged"
        candidates = look(view)
    if not len(candidates):
        return Face("no_face")
    face = choose(candidates, size)
    if view.scale < 1 and _extent(face).max() * view.scale < SMALL:
        closer = look(framed(*face[:4]))
        if len(closer) and (overlap := _overlap(face, closer)).max() > SAME_FACE_OVERLAP / 2:
            face = closer[overlap.argmax()]
    return Face(
        "ok", detail, face[:4].reshape(2, 2), face[4:14].reshape(5, 2), face[14], len(candidates)
    )


def _in_photo(candidates: np.ndarray, view: View, size: tuple[int, int]) -> np.ndarray:
    """Return the distinct faces among a view's candidates, in the photo's coordinates."""
    points = view.to_photo(candidates[:, :14].reshape(-1, 7, 2), size)
    centres = points[:, :2].mean(axis=1)
    valid = ((centres >= 0) & (centres < size)).all(axis=1) & np.isfinite(points).all(axis=(1, 2))
    left = np.column_stack([points.reshape(-1, 14), candidates[:, 14]])[valid]
    left = left[np.argsort(-left[:, 14], kind="stable")]
    distinct = []
    while len(left):
        distinct.append(left[0])
        left = left[1:][_overlap(left[0], left[1:]) < SAME_FACE_OVERLAP]
    return np.reshape(distinct, (-1, 15))


def _extent(faces: np.ndarray) -> np.ndarray:
    return faces[..., 2:4] - faces[..., :2]


def _overlap(face: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the intersection over union of one box with each of the others."""
    sides = np.minimum(face[2:4], others[:, 2:4]) - np.maximum(face[:2], others[:, :2])
    shared = sides.clip(min=0).prod(axis=1)
    return shared / (_extent(face).prod() + _extent(others).prod(axis=1) - shared)
