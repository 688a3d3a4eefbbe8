"""Make a data set's pairs, or take over its own list, and account for those that are lost."""

from evenface.core.pair_list import generated, given
from evenface.steps import tables
from evenface.workflow.jobs.calibration import MakePairs


def run(job: MakePairs) -> None:
    """Write `pairs.csv`, `pair_counts.csv`, and the photos with their statuses."""
    photos = tables.read_csv(job.labels).assign(status="ok")
    if job.landmarks:
        statuses = tables.read_shards(job.landmarks).set_index("path")["status"]
        photos["status"] = photos["path"].map(statuses)
    if job.has_list:
        made = given(tables.read_csv(job.listed, ["score"], ["same", "fold"]), photos)
    else:
        made = generated(photos, job.folds, job.seed, job.max_genuine_per_identity, job.impostors)
    for table, file in zip(made, (job.pairs, job.accounts, job.photos), strict=True):
        tables.write(table, file)
