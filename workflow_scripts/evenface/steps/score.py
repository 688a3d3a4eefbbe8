"""Give each usable pair its score."""

import numpy as np
import pandas as pd

from evenface.calibrators.features import cosines
from evenface.errors import InputError
from evenface.faces.embeddings_file import read_embeddings
from evenface.steps import tables
from evenface.workflow.jobs.calibration import Score


def run(job: Score) -> None:
    """Write the scored pairs. Higher is the same person, so a user's distances are negated."""
    table = tables.read_csv(job.pairs, ["score"], ["same", "fold", "usable"])
    table = table[table.pop("usable") == 1].rename_axis("pair").reset_index()
    if table["same"].nunique() < 2:
        raise InputError(
            f"{job.pairs} has no usable genuine pair, or no usable impostor pair. The target "
            "`faces` lists the photos that failed in faces.csv."
        )
    if job.embeddings is None:
        table["score"] *= 1 if job.higher_is_same else -1
    else:
        file = read_embeddings(job.embeddings)
        rows = pd.Series(np.arange(len(file.paths)), file.paths)
        a, b = (rows.loc[table[f"path_{side}"]].to_numpy() for side in "ab")
        table = table.assign(a=a, b=b, score=cosines(file.vectors, a, b))
    tables.write(table, job.scores)
