"""Join each photo's labels, landmarks and further columns."""

import logging
from dataclasses import dataclass
from pathlib import Path

from evenface.faces.columns import CORRECTIONS
from evenface.workflow.steps import stores, tables
from evenface.workflow.steps.networks import remove_other_shards

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class ListFaces:
    """The inputs, outputs and params of its rule."""

    labels: Path
    columns: Path
    landmarks: list[Path]
    embedded: Path | None
    faces: Path
    store: Path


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
    elif job.embedded:
        table = table.merge(tables.read_parquet(job.embedded), on="path")
    else:
        table["status"] = "ok"
    further = tables.read_csv(job.columns)
    tables.write(table.merge(further, "left", on="path", suffixes=("", "_given")), job.faces)
