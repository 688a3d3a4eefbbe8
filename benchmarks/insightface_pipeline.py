"""Photos to embeddings with `w600k_mbf` on real weights, beside insightface's `FaceAnalysis`.

Each side reads the JPEG files, finds faces on a canvas of 256 pixels a side, and embeds one face a
photo with the same ONNX file. The detectors are each side's own small one: `retinaface_mobilenet`,
and insightface's SCRFD-500M. Ours also checks each file's SHA-256, measures the photo's conditions
and writes the stores and the HDF5 file. Loading is timed on neither side.

It needs LFW's photos in the folder that EVENFACE_BENCH_PHOTOS names, and the insightface package.
./weights, or the folder that EVENFACE_TEST_WEIGHTS names, holds retinaface_mobilenet.onnx,
arcface_mbf.onnx, and det_500m.onnx from insightface's buffalo_sc.zip.
"""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["TQDM_DISABLE"] = "1"

import cv2
import numpy as np
import onnxruntime

from benchmarks import NotMeasured, Ratio, compare, cores, face_peers

SIDE = 256
"""The canvas on which evenface shows LFW's photos, of 250 pixels, to a detector."""

PEER_FILES = ("det_500m.onnx", "arcface_mbf.onnx")


SET_UPS = {
    "insightface in a loop over the photos": "loop",
    "the same, with ONNX Runtime's idle threads asleep": "asleep",
    "insightface in a thread for each core": "threads",
}
"""The first is as its documentation has it. The others tune it for several cores."""


@cache
def _analysis(pack: Path, set_up: str):
    from insightface.app import FaceAnalysis

    # By default ONNX Runtime counts the machine's cores, not those that this process may use.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if set_up == "threads" else cores()
    if set_up == "asleep":  # or the detector's threads spin while the model's have work
        options.add_session_config_entry("session.force_spinning_stop", "1")
    analysis = FaceAnalysis(str(pack), providers=["CPUExecutionProvider"], sess_options=options)
    analysis.prepare(det_size=(SIDE, SIDE))
    return analysis


def their_vectors(pack: Path, files: list[Path], set_up: str) -> np.ndarray:
    """Return insightface's unit vector for the main face of each photo."""
    analysis = _analysis(pack, set_up)

    def vector(file: Path) -> np.ndarray:
        [face] = analysis.get(cv2.imread(str(file)), max_num=1)
        return face.normed_embedding

    with ThreadPoolExecutor(cores() if set_up == "threads" else 1) as pool:
        return np.array(list(pool.map(vector, files)))


def run() -> Iterator[Ratio]:
    # The peer's process imports this module, and is to have none of our settings.
    from benchmarks import face_inputs
    from evenface.faces.conditions_table import Measured, conditions_table
    from evenface.faces.detect import load_finder
    from evenface.faces.embed import Embedder
    from evenface.faces.embeddings_file import read_embeddings, write_embeddings
    from evenface.faces.landmarks import landmark_table
    from evenface.faces.records import DETECTORS, MODELS
    from evenface.faces.store import Store
    from evenface.faces.vectors import vectors_of

    weights = face_inputs.weights_folder()
    for file in (weights / name for name in (*PEER_FILES, "retinaface_mobilenet.onnx")):
        if not file.is_file():
            raise NotMeasured(f"{file} does not exist.")
    if face_inputs.PHOTOS_VARIABLE not in os.environ or not find_spec("insightface"):
        raise NotMeasured(f"it needs insightface, and LFW in {face_inputs.PHOTOS_VARIABLE}.")
    files = face_inputs.photo_files(64 * cores(), Path())
    detector = DETECTORS["retinaface_mobilenet"]
    find = load_finder(detector, weights / "retinaface_mobilenet.onnx", "cpu")
    embedder = Embedder(MODELS["arcface_mbf"], weights / "arcface_mbf.onnx", "cpu")

    def ours() -> np.ndarray:
        with TemporaryDirectory() as folder:
            found, conditions, embedded = (Store(Path(folder, name), 0) for name in "abc")
            photos, measured, file = face_inputs.photo_table(files), Measured(), Path(folder, "h5")
            faces = landmark_table(photos, found, lambda: find, cores(), measured.add)
            conditions_table(faces, conditions, cores(), measured)
            vectors = vectors_of(faces, embedded, lambda: embedder, cores())
            write_embeddings(file, faces["path"].tolist(), vectors, {})
            return read_embeddings(file).vectors

    with TemporaryDirectory() as scratch, face_peers.peer_process(Path(scratch)) as peer:
        for name in PEER_FILES:
            shutil.copy(weights / name, scratch)
        theirs = partial(peer, their_vectors, Path(scratch))
        agreement = np.median((ours() * theirs(files, "threads")).sum(axis=1))
        assert agreement > 0.9, "The two sides do not embed the same faces."
        print(f"The two sides' vectors of a photo have a median cosine of {agreement:.3f}.")
        for beside, set_up in list(SET_UPS.items())[: 1 if cores() == 1 else None]:
            theirs(files[:4], set_up)
            yield compare(
                "Photos to embeddings, retinaface_mobilenet and arcface_mbf",
                beside,
                ours,
                partial(theirs, files, set_up),
                target={"loop": 1.5, "threads": 1}.get(set_up),
                items=len(files),
                rounds=7,
                warm_up=False,
                clock=peer.clock,
            )
