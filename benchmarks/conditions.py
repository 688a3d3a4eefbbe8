"""What photo conditions add to the CPU time from photos to embeddings.

It needs real faces in the folder that EVENFACE_BENCH_PHOTOS names, and `retinaface_mobilenet`'s
file in ./weights or in the folder that EVENFACE_TEST_WEIGHTS names.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["TQDM_DISABLE"] = "1"

import numpy as np
from PIL import Image, ImageOps

import evenface
from benchmarks import NotMeasured, Ratio, compare, cores
from benchmarks.embedding import stage
from benchmarks.face_inputs import photo_files, photo_table, require_photos, weights_folder
from evenface.faces.conditions_table import Measured, conditions_table
from evenface.faces.detect import Finder, load_finder
from evenface.faces.embed import Embedder
from evenface.faces.landmarks import landmark_table
from evenface.faces.records import DETECTORS, MODELS
from evenface.faces.store import Store
from evenface.faces.weights import locate
from evenface.workflow.steps import tables

PHOTOS, LARGE_PHOTOS, ROUNDS = 256, 16, 3
TARGET = round(1 / 1.1, 3)


def mobilenet() -> Finder:
    """Return `retinaface_mobilenet`, if its file is at hand."""
    file = weights_folder() / "retinaface_mobilenet.onnx"
    if not file.is_file():
        raise NotMeasured(f"{file} does not exist.")
    return load_finder(DETECTORS["retinaface_mobilenet"], file, "cpu")


def enlarged(files: list[Path], folder: Path) -> list[Path]:
    """Save each photo with 12 million pixels and some grain, as a phone would."""
    grain = np.random.default_rng(0).integers(-4, 5, (4000, 3000, 1), np.int16)
    for number, file in enumerate(files):
        large = np.asarray(ImageOps.fit(Image.open(file).convert("RGB"), (3000, 4000))) + grain
        Image.fromarray(large.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg")
    return sorted(folder.glob("*.jpg"))


def start_up() -> float:
    """Return the CPU seconds that the job which writes `conditions.csv` takes to start."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    program = (
        "import pyarrow.parquet; from evenface.workflow.steps import __main__, list_conditions"
    )
    subprocess.run([sys.executable, "-c", program], cwd=evenface.__path__[0] + "/..", check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run() -> Iterator[Ratio]:
    require_photos()
    find, model = mobilenet(), MODELS["dlib_resnet"]
    embedder = Embedder(model, locate(model.weights, weights_folder(), prefer_packaged=True), "cpu")

    def work(files: list[Path], way: str) -> None:
        with TemporaryDirectory() as scratch:
            folder, measured = Path(scratch), Measured()
            on_face = measured.add if way == "with detection" else None
            store = Store(folder / "landmarks", 0)
            faces = landmark_table(photo_table(files), store, lambda: find, cores(), on_face)
            if way != "never":
                table = conditions_table(faces, Store(folder / "conditions", 0), cores(), measured)
                tables.write(table, folder / "conditions.csv")
            stage(faces[faces["status"] == "ok"], embedder)

    with TemporaryDirectory() as scratch:
        given = photo_files(PHOTOS, Path())
        large = enlarged(photo_files(LARGE_PHOTOS, Path()), Path(scratch))
        work(given[:16], "with detection")
        for name, files in ("Photos", given), ("12-megapixel photos", large):
            for way, target in ("with detection", TARGET), ("from a second decode", None):
                yield compare(
                    f"{name} to embeddings, with conditions measured {way}",
                    "measuring none",
                    partial(work, files, way),
                    partial(work, files, "never"),
                    target,
                    len(files),
                    ROUNDS,
                    warm_up=False,
                    clock=time.process_time,
                )
    print(f"One more job for each data set, which starts in {start_up():.1f} s of CPU time.")
