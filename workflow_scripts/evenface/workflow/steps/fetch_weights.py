"""Find or fetch a network's weights, and note their checksum."""

from dataclasses import dataclass
from pathlib import Path

from evenface.util.files import changed_meanwhile, sha256
from evenface.workflow.steps.networks import Network, weights_file
from evenface.workflow.steps.tables import write_json


@dataclass(kw_only=True)
class FetchWeights(Network):
    """The inputs, outputs and params of its rule."""

    receipt: Path
    checksum: str | None


def run(job: FetchWeights) -> None:
    """Write the receipt that the network's jobs wait for."""
    file = weights_file(job)
    found = file and sha256(file)
    if file and job.checksum and found != job.checksum:
        raise changed_meanwhile(file)
    write_json({"name": job.name, "sha256": found}, job.receipt)
