"""Give each usable pair its score."""

from evenface.core.pair_list import scored
from evenface.faces.embeddings_file import read_embeddings
from evenface.steps import tables
from evenface.workflow.jobs.calibration import Score


def run(job: Score) -> None:
    """Write the scored pairs."""
    pairs = tables.read_pairs(job.pairs)
    embeddings = read_embeddings(job.embeddings) if job.embeddings else None
    tables.write(scored(pairs, embeddings, job.higher_is_same), job.scores)
