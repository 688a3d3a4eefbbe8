"""Join each photo's labels, landmarks and further columns."""

import logging

from evenface.faces.columns import CORRECTIONS
from evenface.steps import stores, tables
from evenface.steps.networks import remove_other_shards
from evenface.workflow.jobs.faces import ListFaces

log = logging.getLogger(__name__)


def run(job: ListFaces) -> None:
    """Write `faces.csv`. A further column whose name is taken gets the ending `_given`."""
    table = tables.read_csv(job.labels)
    if job.landmarks:
        table = table.merge(tables.read_shards(job.landmarks).drop(columns="file"), on="path")
        shards = [file.stem for file in job.landmarks]
        remove_other_shards(shards, job.landmarks[0].parent)
        stores.remove_all_but(shards, job.store)
        for status, count in table["status"].value_counts().items():
            log.info("Photos with the status %s: %d", status, count)
        for column in CORRECTIONS:
            log.info("Photos with %s: %d", column, (table[column] > 0).sum())
    else:
        table["status"] = "ok"
    further = tables.read_csv(job.columns)
    tables.write(table.merge(further, "left", on="path", suffixes=("", "_given")), job.faces)
