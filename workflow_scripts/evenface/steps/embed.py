"""Embed the faces of one shard."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evenface.faces import recipes
from evenface.faces.compute import choose_device
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.user_models import model_record
from evenface.faces.vectors import vectors_of
from evenface.steps import networks

if TYPE_CHECKING:
    from evenface.faces.embed import Embedder

log = logging.getLogger(__name__)


def run(
    settings: dict[str, Any],
    landmarks: Path,
    receipt: Path,
    store: Path,
    embeddings: Path,
    threads: int,
) -> None:
    """Write a vector for each photo in which a face was found."""
    model = model_record(settings["name"], settings["own_models"])
    faces = pd.read_parquet(landmarks).query("status == 'ok'")
    device = choose_device(settings["device"])
    log.info("Model: %s, on %s.", model.name, device)

    def load() -> "Embedder":
        from evenface.faces.embed import Embedder

        weights = networks.vouched_file(settings, receipt)
        assert weights is not None
        return Embedder(model, weights, device)

    record = asdict(model) | recipes.run_record(model.name, networks.checksum(receipt), device)
    vectors = vectors_of(faces, recipes.vector_store(store, record), load, threads)
    write_embeddings(embeddings, faces["path"].tolist(), vectors, record)
