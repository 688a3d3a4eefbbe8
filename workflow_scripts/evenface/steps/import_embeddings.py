"""Take in a user's own embeddings."""

from pathlib import Path

import numpy as np

from evenface.datasets.vectors import load_vectors
from evenface.faces.embeddings_file import BLOCK, write_embeddings
from evenface.steps import tables
from evenface.workflow.jobs.faces import ImportEmbeddings


def run(job: ImportEmbeddings) -> None:
    """Write `embeddings.h5`, in the order of the table's rows."""
    paths = tables.read_csv(job.labels)["path"].tolist()
    vectors, rows = load_vectors(Path(job.file), paths), np.arange(len(paths))
    blocks = ((rows[at : at + BLOCK], vectors[at : at + BLOCK]) for at in rows[::BLOCK])
    write_embeddings(job.embeddings, paths, blocks, {"name": job.name})
