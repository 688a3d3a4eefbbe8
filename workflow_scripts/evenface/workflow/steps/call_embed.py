"""Call a user's `embed` for each photo."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenface.callers.settings import CalledModel, Caller
from evenface.callers.vectors import called_vectors
from evenface.faces.embeddings_file import BLOCK, write_embeddings
from evenface.workflow.steps.called import Calls


@dataclass(kw_only=True)
class CallEmbed(Calls):
    """The inputs, outputs and params of its rule."""

    embeddings: Path
    confirm: list[str]


def run(job: CallEmbed) -> None:
    """Write `embeddings.h5`, and which photos gave no face."""
    dataset, model = job.dataset(), CalledModel(**job.model)
    called = called_vectors(dataset, job.confirm, model, Caller(store=job.store))
    rows = np.arange(len(called.paths))
    blocks = ((rows[at : at + BLOCK], called.vectors[at : at + BLOCK]) for at in rows[::BLOCK])
    write_embeddings(job.embeddings, called.paths, blocks, model.record)
    job.write_statuses(dataset, called.photos, called.statuses)
