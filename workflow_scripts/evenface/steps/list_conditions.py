"""Put the shards' photo conditions into one table, in the order of their paths."""

from evenface.steps import tables
from evenface.steps.networks import remove_other_shards
from evenface.workflow.jobs.faces import ListConditions


def run(job: ListConditions) -> None:
    """Write `conditions.csv`."""
    table = tables.read_shards(job.shards).sort_values("path", kind="stable")
    tables.write(table, job.conditions)
    remove_other_shards([shard.stem for shard in job.shards], job.shards[0].parent)
