"""Finding the one face of each photo, with second looks where the first is in doubt."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from evenface.faces import views
from evenface.faces.align import template_points
from evenface.faces.decode import UnreadableError
from evenface.faces.detectors import Network
from evenface.faces.memory import Halving
from evenface.faces.orientation import TURNS, log_odds, turned, uprightness
from evenface.faces.records import Detector

SAME_FACE_OVERLAP = 0.4
TIGHT = 0.8
"""A face this wide or tall, as a share of the photo, has too little margin for good landmarks."""

SMALL = 64
"""A face under this many pixels, in a photo that was shrunk, is looked at again from close."""

LEAD_IF_SURE, LEAD_OTHERWISE = 0.5, 2
"""A photo is turned if that makes its face more upright by this much, in log-odds."""

BATCH, BATCH_PIXELS = 16, 2**20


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


Opener = Callable[[], Image.Image]
Finder = Callable[[Sequence[Opener]], list[Face]]


def load_finder(detector: Detector, weights: Path | None, device: str) -> Finder:
    """Return a function from photos to their faces."""
    module = import_module(f"{__package__}.detectors.{detector.module}")
    network, parts = module.load(detector, weights, device), Halving(BATCH)

    def within_memory(images: np.ndarray) -> list[np.ndarray]:
        return list(chain.from_iterable(parts.map(lambda part, _: network(part), images)))

    return partial(find_faces, within_memory, sure=detector.sure_confidence)


def find_faces(
    network: Network, photos: Sequence[Opener], sure: float = Detector.sure_confidence
) -> list[Face]:
    """Return each photo's central face. A photo is opened again only for a second look."""
    faces: dict[int, Face] = {}
    by_shape, bits = defaultdict(list), {}
    for index, open_photo in enumerate(photos):
        try:
            image = open_photo()
        except UnreadableError as error:
            faces[index] = Face("unreadable", str(error))
            continue
        canvas = views.whole(image.size).render(image)
        by_shape[canvas.shape].append((index, image.size, canvas))
        bits[index] = image.info.get("rescaled_bits", 0)
    for (height, width, _), alike in by_shape.items():
        step = max(BATCH_PIXELS // (height * width), 1)
        for start in range(0, len(alike), step):
            indices, sizes, canvases = zip(*alike[start : start + step], strict=True)
            for index, size, found in zip(indices, sizes, network(np.stack(canvases)), strict=True):
                face = _settle(network, photos[index], size, found)
                if _uprightness(face) < log_odds(sure):
                    face = _try_turns(network, photos[index](), face, sure)
                faces[index] = replace(face, rescaled_bits=bits[index])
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


def _try_turns(network: Network, image: Image.Image, face: Face, sure: float) -> Face:
    """Return the face of the turned photo if it is clearly more upright than `face`."""
    search, others = face.status != "ok" or face.detail != "", {}
    for degrees in TURNS:
        other = image.rotate(degrees, expand=True)
        [first] = network(views.whole(other.size).render(other)[None])
        others[degrees] = _settle(network, other.copy, other.size, first, search)
    degrees = max(others, key=lambda degrees: _uprightness(others[degrees]))
    best, score = others[degrees], _uprightness(others[degrees])
    lead = score - (_uprightness(face) if face.status == "ok" else 0)  # no face is as even odds
    if score < 0 or lead < (LEAD_IF_SURE if score >= log_odds(sure) else LEAD_OTHERWISE):
        return _remarked(face, "perhaps not upright") if lead > 0 else face
    upright = image.rotate(degrees, expand=True)
    _, landmarks, box = turned(upright, best.landmarks, best.box, 360 - degrees)
    return _remarked(replace(best, landmarks=landmarks, box=box, turned_degrees=degrees), "turned")


def _remarked(face: Face, remark: str) -> Face:
    return replace(face, detail=f"{face.detail}, {remark}".removeprefix(", "))


def _settle(
    network: Network,
    open_photo: Opener,
    size: tuple[int, int],
    first: np.ndarray,
    search: bool = True,
) -> Face:
    """Choose among the first look's candidates, and look again if the face is tight or small.

    With `search`, also look again if there is none.
    """

    def look(view: views.View) -> np.ndarray:
        return _in_photo(network(view.render(open_photo())[None])[0], view, size)

    middle = np.array(size) / 2
    view, detail = views.whole(size), ""
    found = _in_photo(first, view, size)
    if not (len(found) or search):
        return Face("no_face")
    tight = len(found) and (_extent(_nearest(found, middle)) > TIGHT * np.array(size)).any()
    if tight or not len(found):
        padded = views.framed(0, 0, *size)
        if len(again := look(padded)):
            view, found, detail = padded, again, "padded"
    if not len(found) and view.scale < 1:
        view, detail = views.whole(size, views.LARGE_SIDE), "enlarged"
        found = look(view)
    if not len(found):
        return Face("no_face")
    face = _nearest(found, middle)
    if view.scale < 1 and _extent(face).max() * view.scale < SMALL:
        closer = look(views.framed(*face[:4]))
        if len(closer) and (overlap := _overlap(face, closer)).max() > SAME_FACE_OVERLAP / 2:
            face = closer[overlap.argmax()]
    return Face(
        "ok", detail, face[:4].reshape(2, 2), face[4:14].reshape(5, 2), face[14], len(found)
    )


def _in_photo(candidates: np.ndarray, view: views.View, size: tuple[int, int]) -> np.ndarray:
    """Return the distinct faces among a view's candidates, in the photo's coordinates."""
    points = view.to_photo(candidates[:, :14].reshape(-1, 7, 2), size)
    centres = points[:, :2].mean(axis=1)
    sound = ((centres >= 0) & (centres < size)).all(axis=1) & np.isfinite(points).all(axis=(1, 2))
    left = np.column_stack([points.reshape(-1, 14), candidates[:, 14]])[sound]
    left = left[np.argsort(-left[:, 14], kind="stable")]
    distinct = []
    while len(left):
        distinct.append(left[0])
        left = left[1:][_overlap(left[0], left[1:]) < SAME_FACE_OVERLAP]
    return np.reshape(distinct, (-1, 15))


def _extent(faces: np.ndarray) -> np.ndarray:
    return faces[..., 2:4] - faces[..., :2]


def _nearest(faces: np.ndarray, point: np.ndarray) -> np.ndarray:
    return faces[np.hypot(*((faces[:, :2] + faces[:, 2:4]) / 2 - point).T).argmin()]


def _overlap(face: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the intersection over union of one box with each of the others."""
    sides = np.minimum(face[2:4], others[:, 2:4]) - np.maximum(face[:2], others[:, :2])
    shared = sides.clip(min=0).prod(axis=1)
    return shared / (_extent(face).prod() + _extent(others).prod(axis=1) - shared)
