"""Write the photos of a data set that does not hold them as files."""

from importlib import import_module

from evenface.files import replacing_folder
from evenface.workflow.jobs.faces import MakePhotos


def run(job: MakePhotos) -> None:
    """Fill the folder."""
    with replacing_folder(job.folder) as scratch:
        import_module(job.module).make_photos(job.dataset, scratch)
