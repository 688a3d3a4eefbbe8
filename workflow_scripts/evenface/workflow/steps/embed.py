"""Embed the faces of one shard."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenface.faces import recipes
from evenface.faces.compute import choose_device_if_driver
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.onnx_runtime import device_for
from evenface.faces.user_models import model_record, quantised_output
from evenface.faces.vectors import vectors_of
from evenface.workflow.steps import networks
from evenface.workflow.steps.networks import Network

if TYPE_CHECKING:
    from evenface.faces.embed import Embedder

log = logging.getLogger(__name__)
Blocks = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass(kw_only=True)
class Embed(Network):
    """The inputs, outputs and params of its rule."""

    landmarks: Path
    receipt: Path
    embeddings: Path
    store: Path
    device: str
    threads: int = 1


def run(job: Embed) -> None:
    """Write a vector for each photo in which a face was found."""
    model = model_record(job.name, job.own_models)
    faces = pd.read_parquet(job.landmarks).query("status == 'ok'")
    device = device_for(model, choose_device_if_driver(job.device), job.device)
    log.info("Model: %s, on %s.", model.name, device)

    def load() -> "Embedder":
        from evenface.faces.embed import Embedder

        with networks.verified_weights(job, job.receipt) as weights:
            assert weights is not None
            return Embedder(model, weights, device)

    record = asdict(model) | recipes.run_record(model.name, networks.checksum(job.receipt), device)
    vectors = vectors_of(faces, recipes.vector_store(job.store, record), load, job.threads)
    write_embeddings(job.embeddings, faces["path"].tolist(), _no_codes(vectors, model.name), record)


def _no_codes(blocks: Blocks, model: str) -> Blocks:
    """Refuse quantised codes that come as floats, or that an earlier release stored."""
    for positions, vectors in blocks:
        if np.array_equal(vectors, vectors.round()) and np.abs(vectors).max() > 1:
            raise quantised_output(model)
        yield positions, vectors
