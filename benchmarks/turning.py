"""What the search for turned photos costs upright ones, and how many turned ones it finds.

It needs real faces, upright, in the folder that EVENFACE_BENCH_PHOTOS names. `retinaface_mobilenet`
needs its file in ./weights or in the folder that EVENFACE_TEST_WEIGHTS names.
"""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks import Ratio, compare
from benchmarks.face_inputs import photo_files, require_photos, weights_folder
from evenface.faces.decode import decode
from evenface.faces.detect import BATCH, Face, load_finder
from evenface.faces.orientation import TURNS
from evenface.faces.records import DETECTORS

PHOTOS = {"retinaface_mobilenet": 1200, "mtcnn": 200}
NEVER = 1e-300
"""A `sure_confidence` that every face reaches, so that no photo with a face is tried turned."""


def outcome(face: Face, needed: int) -> str:
    """Say what became of a photo that needed this turn."""
    if face.status != "ok":
        return "no face"
    if face.turned_degrees == needed:
        return "right"
    if face.turned_degrees:
        return "turned wrongly"
    return "left, with a remark" if "not upright" in face.detail else "left, with no remark"


def run() -> Iterator[Ratio]:
    require_photos("upright faces")
    for name, count in PHOTOS.items():
        detector = DETECTORS[name]
        weights = detector.weights and weights_folder() / detector.weights.file
        if weights and not weights.is_file():
            print(f"Not measured, {name}: {weights} does not exist.")
            continue
        photos = [partial(decode, file.read_bytes()) for file in photo_files(count, Path())]
        find = load_finder(detector, weights, "cpu")
        plain = load_finder(replace(detector, sure_confidence=NEVER), weights, "cpu")
        # The sides take turns batch by batch, and a round is the sum over all of them.
        timed = partial(compare, "", "", rounds=2, warm_up=False, clock=time.process_time)
        batches = [
            timed(partial(find, part), partial(plain, part))
            for part in (photos[start : start + BATCH] for start in range(0, count, BATCH))
        ]
        ours = np.sum([batch.ours for batch in batches], axis=0).tolist()
        theirs = np.sum([batch.theirs for batch in batches], axis=0).tolist()
        yield Ratio(f"Upright photos, {name}", "trying no turns", ours, theirs, 0.952, count)
        upright = Counter(outcome(find([photo])[0], 0) for photo in photos)
        lying = Counter(
            outcome(find([photo().rotate(-turn, expand=True).copy])[0], turn)
            for photo, turn in zip(photos[::2], cycle(TURNS))
        )
        print(f"    Upright photos: {dict(upright)}\n    Turned photos: {dict(lying)}")
