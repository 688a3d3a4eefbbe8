"""The embedding stage, from JPEG files to HDF5, beside dlib and the bare networks.

The peers get ready crops and write nothing. The weights of torch's models are random, but for
dlib's. With a GPU, each model is measured there too.
"""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["TQDM_DISABLE"] = "1"

import numpy as np
import pandas as pd
import torch

from benchmarks import Ratio, compare, cores, face_peers
from benchmarks.face_inputs import (
    face_table,
    made_up_photo,
    photo_files,
    random_checkpoint,
    random_onnx,
    weights_folder,
)
from evenface.errors import InputError
from evenface.faces.embed import Embedder
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.networks.exported import Exported
from evenface.faces.records import MODELS, Model
from evenface.faces.store import Store
from evenface.faces.vectors import vectors_of
from evenface.faces.weights import locate

DEFAULT_MODELS = (
    "dlib_resnet arcface_mbf ghostfacenet ghostfacenet_deepface deepid_deepface facenet_vggface2 "
    "magface"
)
MODELS_VARIABLE = "EVENFACE_BENCH_MODELS"
WITHOUT_TARGET = ("deepid_deepface",)
"""Its network takes too little time, next to decoding and deepface's crop, for 0.85."""

SECONDS = 3
"""About how long a turn of the bare network lasts."""


def stage(faces: pd.DataFrame, embedder: Embedder) -> None:
    """Do what an embedding job does once its network is loaded, with nothing stored yet."""
    with TemporaryDirectory() as folder:
        vectors = vectors_of(faces, Store(Path(folder), 0), lambda: embedder, cores())
        write_embeddings(Path(folder, "embeddings.h5"), faces["path"].tolist(), vectors, {})


def run() -> Iterator[Ratio]:
    with TemporaryDirectory() as scratch, face_peers.peer_process(Path(scratch)) as peer:
        folder = Path(scratch)
        faces = face_table(photo_files(256, folder))
        for name in os.environ.get(MODELS_VARIABLE, DEFAULT_MODELS).split():
            try:
                weights = _weights(MODELS[name], folder / ".deepface" / "weights")
            except (InputError, ModuleNotFoundError) as reason:
                print(f"Not measured, {name}: {reason}")
                continue
            embedder = Embedder(MODELS[name], weights, "cpu")
            if name == "dlib_resnet" and find_spec("dlib"):
                yield _beside_dlib(faces[:128], embedder, weights, peer)
            yield _beside_bare(faces, embedder)
            if torch.cuda.is_available():
                yield _beside_bare(faces, Embedder(MODELS[name], weights, "cuda"))


def _weights(model: Model, folder: Path) -> Path:
    """Return real weights from a package or a folder, with no download, or random ones."""
    if model.name == "arcface_r100":
        return random_onnx(folder / "arcface_r100.onnx")
    if model.module in ("dlib_resnet", "onnx"):
        offline = replace(model.weights, urls=(), page=model.weights.urls[0])
        return locate(offline, weights_folder(), prefer_packaged=True)
    return random_checkpoint(model, folder / Path((*model.weights.urls, model.name)[0]).name)


def _repeated(faces: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return this many faces. No two are alike, or the store would embed only one of them."""
    faces = faces.iloc[np.arange(count) % len(faces)]
    return faces.assign(nose_x=faces["nose_x"] + np.linspace(0, 1, count))


def _beside_dlib(
    faces: pd.DataFrame, embedder: Embedder, weights: Path, peer: face_peers.Peer
) -> Ratio:
    crops = [np.array(made_up_photo(seed, (150, 150))) for seed in range(len(faces))]
    batch = face_peers.best_batch(
        peer, partial(peer, face_peers.dlib_vectors, weights, crops[:16]), (1, 16)
    )
    return compare(
        "Embedding stage, dlib_resnet",
        f"dlib's own code at its best batch size ({batch})",
        partial(stage, faces, embedder),
        partial(peer, face_peers.dlib_vectors, weights, crops, batch),
        target=2.5,
        items=len(faces),
        clock=peer.clock,
    )


def _beside_bare(faces: pd.DataFrame, embedder: Embedder) -> Ratio:
    on_gpu, size = embedder.device == "cuda", embedder.batch_size
    batch = torch.rand(size, *embedder.model.shape, 3, device=embedder.device).permute(0, 3, 1, 2)
    given = batch.cpu().numpy() if isinstance(embedder.loaded, Exported) else batch
    threads = 1 if on_gpu else cores()
    clock = time.process_time if cores() == 1 and not on_gpu else time.perf_counter

    def bare(batches: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(torch.inference_mode()(embedder.loaded), [given] * batches))
        if on_gpu:
            torch.cuda.synchronize()

    bare(threads)
    start = clock()
    bare(threads)
    batches = threads * max(round(SECONDS / (clock() - start)), 1)
    faces = _repeated(faces, batches * size)
    return compare(
        f"Embedding stage, {embedder.model.name}, on the {'GPU' if on_gpu else 'CPU'}",
        "its bare network on a ready batch",
        partial(stage, faces, embedder),
        partial(bare, batches),
        target=0.8 if on_gpu else None if embedder.model.name in WITHOUT_TARGET else 0.85,
        items=len(faces),
        rounds=9 if batches > 4 * threads else 5,  # only light networks are near the target
        warm_up=False,
        clock=clock,
    )
