"""Paint the demo's facial-hair training set."""

from dataclasses import dataclass
from pathlib import Path

from evenface.facial_hair.demo_photos import write_training_set
from evenface.util.files import replacing_folder


@dataclass(kw_only=True)
class Paint:
    """The inputs, outputs and params of its rule."""

    folder: Path
    threads: int = 1


def run(job: Paint) -> None:
    """Fill the folder with photos and label files."""
    with replacing_folder(job.folder) as scratch:
        write_training_set(scratch, job.threads)
