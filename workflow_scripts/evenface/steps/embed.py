"""Embed the faces of one shard."""

import logging
from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

from evenface.faces import recipes
from evenface.faces.compute import choose_device
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.onnx_runtime import device_for
from evenface.faces.precision import FULL, precision_for
from evenface.faces.user_models import model_record
from evenface.faces.vectors import vectors_of
from evenface.steps import networks
from evenface.workflow.jobs.faces import Embed

if TYPE_CHECKING:
    from evenface.faces.embed import Embedder

log = logging.getLogger(__name__)


def run(job: Embed) -> None:
    """Write a vector for each photo in which a face was found."""
    model = model_record(job.name, job.own_models)
    faces = pd.read_parquet(job.landmarks).query("status == 'ok'")
    device = device_for(model, choose_device(job.device), job.device)
    precision = precision_for(model, job.precision)
    log.info("Model: %s, on %s.", model.name, device)

    def load() -> "Embedder":
        from evenface.faces.embed import Embedder

        weights = networks.verified_weights(job, job.receipt)
        assert weights is not None
        return Embedder(model, weights, device, precision)

    record = asdict(model) | recipes.run_record(model.name, networks.checksum(job.receipt), device)
    if precision != FULL:  # the key is absent otherwise, as in the stores of every release
        record["precision"] = precision
    vectors = vectors_of(faces, recipes.vector_store(job.store, record), load, job.threads)
    write_embeddings(job.embeddings, faces["path"].tolist(), vectors, record)
