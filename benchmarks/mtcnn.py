"""Our MTCNN cascade beside facenet-pytorch's own, with the same networks, on one core.

The time depends on how many faces are proposed, so it needs real photos, in the folder that
EVENFACE_BENCH_PHOTOS names.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from facenet_pytorch import MTCNN

from benchmarks import Ratio, compare
from benchmarks.face_inputs import photo_files, require_photos
from evenface.faces.decode import decode
from evenface.faces.detectors import mtcnn
from evenface.faces.records import DETECTORS


def run() -> Iterator[Ratio]:
    require_photos()
    images = [np.asarray(decode(file.read_bytes())) for file in photo_files(50, Path())]
    ours, theirs = mtcnn.load(DETECTORS["mtcnn"], None, "cpu"), MTCNN().eval()
    yield compare(
        "Detection with mtcnn",
        "facenet-pytorch's cascade",
        lambda: ours(images),
        lambda: [theirs.detect(image, landmarks=True) for image in images],
        items=len(images),
        rounds=5,
        clock=time.process_time,
    )
