"""Take in a user's own embeddings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenface.data.vectors import load_vectors
from evenface.faces.embeddings_file import BLOCK, write_embeddings
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class ImportEmbeddings:
    """The inputs, outputs and params of its rule."""

    labels: Path
    embeddings: Path
    name: str
    file: str


def run(job: ImportEmbeddings) -> None:
    """Write `embeddings.h5`, in the order of the table's rows."""
    paths = tables.read_csv(job.labels)["path"].tolist()
    vectors, rows = load_vectors(Path(job.file), paths), np.arange(len(paths))
    blocks = ((rows[at : at + BLOCK], vectors[at : at + BLOCK]) for at in rows[::BLOCK])
    write_embeddings(job.embeddings, paths, blocks, {"name": job.name})
