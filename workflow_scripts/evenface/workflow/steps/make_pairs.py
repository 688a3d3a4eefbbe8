"""Make a data set's pairs, or take over its own list, and account for those that are lost."""

from dataclasses import dataclass
from pathlib import Path

from evenface.study.pair_list import generated, given
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class MakePairs:
    """The inputs, outputs and params of its rule."""

    labels: Path
    listed: Path
    statuses: list[Path]
    pairs: Path
    accounts: Path
    photos: Path
    has_list: bool
    folds: int
    max_genuine_per_identity: int
    impostors: str
    seed: int


def run(job: MakePairs) -> None:
    """Write `pairs.csv`, `pair_counts.csv`, and the photos with their statuses."""
    photos = tables.read_csv(job.labels).assign(status="ok")
    if job.statuses:
        statuses = tables.read_shards(job.statuses).set_index("path")["status"]
        photos["status"] = photos["path"].map(statuses)
    if job.has_list:
        made = given(tables.read_csv(job.listed, ["score", "weight"], ["same", "fold"]), photos)
    else:
        made = generated(photos, job.folds, job.seed, job.max_genuine_per_identity, job.impostors)
    for table, file in zip(made, (job.pairs, job.accounts, job.photos), strict=True):
        tables.write(table, file)
