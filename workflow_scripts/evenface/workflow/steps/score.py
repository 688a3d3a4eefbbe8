"""Give each usable pair its score."""

from dataclasses import dataclass
from pathlib import Path

from evenface.faces.embeddings_file import read_embeddings
from evenface.study.cosine_checks import check_cosines
from evenface.study.pair_list import scored
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class Score:
    """The inputs, outputs and params of its rule."""

    pairs: Path
    embeddings: Path | None
    scores: Path
    higher_is_same: bool
    confirm: list[str]


def run(job: Score) -> None:
    """Write the scored pairs, unless cosines are at chance."""
    pairs = tables.read_pairs(job.pairs)
    embeddings = read_embeddings(job.embeddings) if job.embeddings else None
    listed = scored(pairs, embeddings, job.higher_is_same)
    if embeddings is not None:
        check_cosines(listed, job.confirm)
    tables.write(listed, job.scores)
