"""Find or fetch a network's weights, and note their checksum."""

from evenface.files import sha256
from evenface.steps.networks import weights_file
from evenface.steps.tables import write_json
from evenface.workflow.jobs.faces import FetchWeights


def run(job: FetchWeights) -> None:
    """Write the receipt that the network's jobs wait for."""
    file = weights_file(job)
    write_json({"name": job.name, "sha256": file and sha256(file)}, job.receipt)
