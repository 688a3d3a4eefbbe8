"""Put the shards' photo conditions into one table, in the order of their paths."""

from dataclasses import dataclass
from pathlib import Path

from evenface.workflow.steps import tables
from evenface.workflow.steps.networks import remove_other_shards


@dataclass(kw_only=True)
class ListConditions:
    """The inputs, outputs and params of its rule."""

    shards: list[Path]
    conditions: Path


def run(job: ListConditions) -> None:
    """Write `conditions.csv`."""
    table = tables.read_shards(job.shards).sort_values("path", kind="stable")
    tables.write(table, job.conditions)
    remove_other_shards([shard.stem for shard in job.shards], job.shards[0].parent)
