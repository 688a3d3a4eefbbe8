"""What the search for turned photos costs upright ones, and how many turned ones it finds.

It needs real faces, upright, in the folder that EVENFACE_BENCH_PHOTOS names. `retinaface_mobilenet`
needs its file in ./weights or in the folder that EVENFACE_TEST_WEIGHTS names.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import NotMeasured, Ratio, compare
from benchmarks.face_inputs import PHOTOS_VARIABLE, photo_files
from evenface.faces.decode import decode
from evenface.faces.detect import BATCH, load_finder
from evenface.faces.orientation import TURNS
from evenface.faces.records import DETECTORS

PHOTOS = {"retinaface_mobilenet": 1200, "mtcnn": 200}
NEVER = 1e-300
"""A `sure_confidence` that every face reaches, so that no photo with a face is tried turned."""


def run() -> Iterator[Ratio]:
    if PHOTOS_VARIABLE not in os.environ:
        raise NotMeasured(f"{PHOTOS_VARIABLE} names no folder of upright faces.")
    for name, count in PHOTOS.items():
        detector = DETECTORS[name]
        folder = Path(os.environ.get("EVENFACE_TEST_WEIGHTS", "weights"))
        weights = detector.weights and folder / detector.weights.file
        if weights and not weights.is_file():
            print(f"Not measured, {name}: {weights} does not exist.")
            continue
        photos = [partial(decode, file.read_bytes()) for file in photo_files(count, Path())]
        find = load_finder(detector, weights, "cpu")
        plain = load_finder(replace(detector, sure_confidence=NEVER), weights, "cpu")
        # The sides take turns batch by batch, and a round is the sum over all of them.
        batches = [
            compare(
                "",
                "",
                partial(find, part),
                partial(plain, part),
                None,
                None,
                2,
                False,
                time.process_time,
            )
            for part in (photos[start : start + BATCH] for start in range(0, count, BATCH))
        ]
        ours, theirs = (
            [sum(getattr(batch, side)[turn] for batch in batches) for turn in (0, 1)]
            for side in ("ours", "theirs")
        )
        yield Ratio(f"Upright photos, {name}", "trying no turns", ours, theirs, 0.952, count)
        turns = [TURNS[at % 3] for at in range(count // 2)]
        lying = [
            photo().rotate(-turn, expand=True) for photo, turn in zip(photos, turns, strict=False)
        ]
        right = sum(
            find([photo.copy])[0].turned_degrees == turn
            for photo, turn in zip(lying, turns, strict=True)
        )
        print(f"    Turned photos that were put upright: {right} of {len(turns)}")
