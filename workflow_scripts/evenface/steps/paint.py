"""Paint the demo's facial-hair training set."""

from evenface.facial_hair.demo_photos import write_training_set
from evenface.files import replacing_folder
from evenface.workflow.jobs.facial_hair import Paint


def run(job: Paint) -> None:
    """Fill the folder with photos and label files."""
    with replacing_folder(job.folder) as scratch:
        write_training_set(scratch, job.threads)
